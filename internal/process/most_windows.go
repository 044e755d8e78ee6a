package process

// MostAtOnce returns how many programs can run at once.
func MostAtOnce() int { return usualAtOnce }
