package lanes

import "testing"

func TestALoneJobFillsOneLaneOfEachSlice(t *testing.T) {
	pool := NewPool(Kernel[int]{Width: 4, Slice: 10, Advance: func([]*int, int) {}})
	filled, offered := Filled(), Offered()
	if err := pool.Run(t.Context(), make([]int, 1), 195); err != nil || Filled()-filled != 20 || Offered()-offered != 80 {
		t.Errorf("%v: filled %d of %d", err, Filled()-filled, Offered()-offered)
	}
}
