package alias

import "testing"

func TestEveryPairOfRanges(t *testing.T) {
	const n = 6
	memory := make([]byte, n)
	var ranges [][2]int
	for end := range n + 1 {
		for start := range end + 1 {
			ranges = append(ranges, [2]int{start, end})
		}
	}
	for _, a := range ranges {
		for _, b := range ranges {
			x, y, want := memory[a[0]:a[1]], memory[b[0]:b[1]], max(a[0], b[0]) < min(a[1], b[1])
			if AnyOverlap(x, y) != want || InexactOverlap(x, y) != (want && a[0] != b[0]) {
				t.Errorf("%v and %v", a, b)
			}
		}
	}
}
