package cbc

import "testing"

// InterleaveEvenSmallBatches lasts until the test ends.
func InterleaveEvenSmallBatches(t *testing.T) {
	usual := setUpCost
	setUpCost = 0
	t.Cleanup(func() { setUpCost = usual })
}
