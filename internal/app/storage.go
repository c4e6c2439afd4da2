package app

// DiskWarning says that the database's disk is full or nearly so, or is "". It asks the database nothing.
func (a *App) DiskWarning() string { return a.keeper.Last().Warning() }
