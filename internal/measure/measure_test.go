package measure_test

import (
	"fmt"
	"testing"

	"github.com/auscult/auscult/internal/measure"
)

func TestText(t *testing.T) {
	for value, want := range map[fmt.Stringer]string{
		measure.Bytes(1023): "1023 B", measure.Bytes(1536): "1.5 KiB", measure.Bytes(500 << 30): "500 GiB", measure.Bytes(1<<63 - 1): "8 EiB",
		measure.Rate(2048): "2 KiB/s", measure.Share(1, 3): "33.3%", measure.Share(1, 0): "0%",
		measure.Seconds(0.004): "4ms", measure.Seconds(0.3): "0.3s", measure.Seconds(90): "1m30s", measure.Seconds(7200): "2h", measure.Seconds(90000): "1d1h",
	} {
		if got := value.String(); got != want {
			t.Errorf("%#v: got %s, want %s", value, got, want)
		}
	}
}
