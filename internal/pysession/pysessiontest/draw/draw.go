// Package draw generates session values for property tests. It is separate from
// pysessiontest so that the benchmarks do not depend on rapid.
package draw

import "pgregory.net/rapid"

// Values draws what a JSON value decodes to. Some keys look like Flask's tags.
func Values() *rapid.Generator[any] { return values(3) }

func values(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune(`"\{}[],: é😀`))))
	kinds := []*rapid.Generator[any]{
		text.AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
		rapid.Map(rapid.Int32(), func(n int32) any { return float64(n) / 4 }),
	}
	if depth > 0 {
		keys := rapid.OneOf(text, rapid.SampledFrom([]string{" t", " m", " di", " b", " u", " d", " t__", " x"}))
		kinds = append(kinds, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), rapid.MapOfN(keys, values(depth-1), 0, 2).AsAny())
	}
	return rapid.OneOf(kinds...)
}
