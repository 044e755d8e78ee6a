package provider

// PartSize is what a call or block counts toward a reply's size beyond its
// text, so that a stream of empty ones is bounded too.
const PartSize = 128

// ArgumentsOrEmpty returns a call's arguments, or {} if the model wrote none.
func ArgumentsOrEmpty(arguments string) string {
	if IsBlank(arguments) {
		return "{}"
	}
	return arguments
}
