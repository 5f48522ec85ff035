package tool

// Borrowed lists the tools whose work the call's arguments ask for.
func (c Call) Borrowed() []*Tool {
	var tools []*Tool
	for _, a := range c.Tool.Args {
		if other := c.Tool.Borrows[a.Name]; other != nil && !c.query.FieldByIndex(a.index).IsZero() {
			tools = append(tools, other)
		}
	}
	return tools
}
