package lanes

import (
	"container/heap"
	"math"
)

const (
	// maxStride is how many times less of the cores a class can get than the cheapest.
	maxStride = 8
	// idleCredit is how far ahead of the others a class starts after a pause: one
	// turn of the most expensive class. A short hash can then run in one go.
	idleCredit = maxStride * slicesPerTurn
)

// A class is the tasks of one pool whose costs are within a factor of two.
//
// Within a class the oldest task goes first, so a hash that has started is
// finished before another starts. Between classes the cores are shared by stride
// scheduling, in inverse proportion to the cost of a task, within maxStride. A
// cheap hash therefore does not wait for expensive ones, and none starves.
type class struct {
	pool *pool
	cost float64 // of one task, in slices of a whole core
	// pass grows by the stride with each slice that the class gets. The lowest goes next.
	pass  float64
	queue queue

	tasks, unstarted int
	backlog          int64 // steps
	drain            drain
}

func newClass(p *pool, bits int) *class {
	return &class{pool: p, cost: math.Ldexp(1, bits) / float64(p.slice*p.width)}
}

func (s *scheduler) stride(c *class) float64 { return min(c.cost/s.classes[0].cost, maxStride) }

// nextClass returns the class with queued jobs whose turn it is, or nil. If only
// is set, it looks at that pool alone.
func (s *scheduler) nextClass(only *pool) (next *class) {
	for _, c := range s.classes {
		if len(c.queue) > 0 && (only == nil || c.pool == only) && (next == nil || c.pass < next.pass) {
			next = c
		}
	}
	return next
}

func (s *scheduler) push(j *job) {
	c := j.call.task.class
	heap.Push(&c.queue, j)
	c.pool.queued++
	s.queued++
}

// take removes a job from its queue.
func (s *scheduler) take(j *job) *job {
	c := j.call.task.class
	heap.Remove(&c.queue, j.index)
	c.pool.queued--
	s.queued--
	return j
}

const notQueued = -1

// A queue is a heap with a job of the oldest task first. Jobs go back to it
// after every turn, and that must not allocate.
type queue []*job

func (q *queue) Len() int { return len(*q) }

// Less also keeps the jobs of one task level, so that they end together.
func (q *queue) Less(a, b int) bool {
	x, y := (*q)[a], (*q)[b]
	if x.call.task != y.call.task {
		return x.call.task.ticket < y.call.task.ticket
	}
	return x.left > y.left
}

func (q *queue) Swap(a, b int) {
	jobs := *q
	jobs[a], jobs[b] = jobs[b], jobs[a]
	jobs[a].index, jobs[b].index = a, b
}

func (q *queue) Push(x any) {
	j := x.(*job)
	j.index = len(*q)
	*q = append(*q, j)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	j := (*q)[last]
	(*q)[last], j.index = nil, notQueued
	*q = (*q)[:last]
	return j
}
