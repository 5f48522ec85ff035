package policy

// DeniedByRole reports whether one of the caller's roles denies paths here.
func (p Paths) DeniedByRole() bool { return len(p.deniers) > 0 }
