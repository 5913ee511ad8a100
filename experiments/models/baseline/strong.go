package baseline

// Strong reports whether a baseline is one of those that are fitted to the dynamics of the data. They join the
// tables of a user's files, and those of generated data only where they are named.
func Strong(name string) bool { return name == "climatology" || name == "dmd" }
