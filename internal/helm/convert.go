package helm

// as returns value as a T, or the zero T if it has another type.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// mapped returns the result of convert for each of the values.
func mapped[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}
