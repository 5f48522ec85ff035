package collect

import (
	"cmp"
	"sync"
)

// Together runs jobs at once, so that they share round trips, and returns the error of the first in the list
// that failed. It is how a tool starts goroutines: a panic resumes in the caller, where the engine catches it.
func Together(jobs ...func() error) error {
	errs, panics := make([]error, len(jobs)), make([]any, len(jobs))
	var wg sync.WaitGroup
	for i, job := range jobs {
		run := func() {
			defer func() { panics[i] = recover() }()
			errs[i] = job()
		}
		if i < len(jobs)-1 {
			wg.Go(run)
		} else {
			run()
		}
	}
	wg.Wait()
	for _, cause := range panics {
		if cause != nil {
			panic(cause)
		}
	}
	return cmp.Or(errs...)
}
