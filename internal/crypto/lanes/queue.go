package lanes

import (
	"container/heap"
	"sync/atomic"
)

// fairShare makes one batch in this many go to the jobs that have waited longest.
const fairShare = 4

// A queue hands out the job with the least work left. Cheap jobs therefore run before
// expensive ones, and equal jobs end one after another instead of all at the end.
// Every few batches are filled round robin instead, so that no job starves. That
// applies to whole batches, because jobs that start together then end together.
type queue[S any] struct {
	size            atomic.Int64 // leaders read it without the lock
	byWork          workHeap[S]
	oldest, newest  *job[S]
	pushes, batches uint64
}

// A place is a job's position in a queue. The links are in the job because
// jobs go back to the queue every turn, and that must not allocate.
type place[S any] struct {
	queued       bool
	index        int    // in byWork
	ticket       uint64 // orders equal jobs
	older, newer *job[S]
}

func (q *queue[S]) push(j *job[S]) {
	q.pushes++
	j.place = place[S]{queued: true, ticket: q.pushes, older: q.newest}
	if q.newest == nil {
		q.oldest = j
	} else {
		q.newest.newer = j
	}
	q.newest = j
	heap.Push(&q.byWork, j)
	q.size.Add(1)
}

// fill appends jobs to batch until it has size. The queue must hold enough.
func (q *queue[S]) fill(batch []*job[S], size int) []*job[S] {
	if len(batch) < size {
		q.batches++
	}
	for len(batch) < size {
		j := q.byWork[0]
		if q.batches%fairShare == 0 {
			j = q.oldest
		}
		q.remove(j)
		batch = append(batch, j)
	}
	return batch
}

// popCheapest takes a job from a queue that is not empty.
func (q *queue[S]) popCheapest() *job[S] {
	j := q.byWork[0]
	q.remove(j)
	return j
}

// remove reports whether j was in the queue.
func (q *queue[S]) remove(j *job[S]) bool {
	if !j.queued {
		return false
	}
	heap.Remove(&q.byWork, j.index)
	if j.older == nil {
		q.oldest = j.newer
	} else {
		j.older.newer = j.newer
	}
	if j.newer == nil {
		q.newest = j.older
	} else {
		j.newer.older = j.older
	}
	j.place = place[S]{}
	q.size.Add(-1)
	return true
}

type workHeap[S any] []*job[S]

func (h *workHeap[S]) Len() int { return len(*h) }

func (h *workHeap[S]) Less(a, b int) bool {
	x, y := (*h)[a], (*h)[b]
	return x.left < y.left || x.left == y.left && x.ticket < y.ticket
}

func (h *workHeap[S]) Swap(a, b int) {
	jobs := *h
	jobs[a], jobs[b] = jobs[b], jobs[a]
	jobs[a].index, jobs[b].index = a, b
}

func (h *workHeap[S]) Push(x any) {
	j := x.(*job[S])
	j.index = len(*h)
	*h = append(*h, j)
}

func (h *workHeap[S]) Pop() any {
	last := len(*h) - 1
	j := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return j
}
