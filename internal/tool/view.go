package tool

import "encoding/json"

// View reads a result's data in the shape that its JSON promises. Without data it is empty.
func View[T any](r Result) (v T) {
	if data, err := json.Marshal(r.Data); err == nil {
		_ = json.Unmarshal(data, &v) // the result's own text then still shows
	}
	return v
}
