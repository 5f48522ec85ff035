package web

// Route is a pattern, and what it needs.
type Route struct{ Pattern, Need string }

// Routes lists them all.
func (c *Console) Routes() (all []Route) {
	for _, r := range c.routes() {
		all = append(all, Route{r.pattern, string(r.need)})
	}
	return all
}
