package server

import "time"

// CallersAfter counts the callers that are left once so much time has passed.
func (s *Server) CallersAfter(d time.Duration) int {
	s.tidy(time.Now().Add(d))
	return s.callers.count()
}
