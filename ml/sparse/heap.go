package sparse

type heapItem struct {
	key  float64
	node int32
}

// minHeap is a binary min-heap. container/heap would allocate on every push.
type minHeap []heapItem

func (q *minHeap) push(item heapItem) {
	*q = append(*q, item)
	q.siftUp(len(*q)-1, item)
}

// siftUp stores item at index i or at an ancestor of i, whichever restores the heap order.
func (q minHeap) siftUp(i int, item heapItem) {
	for ; i > 0 && q[(i-1)/2].key > item.key; i = (i - 1) / 2 {
		q[i] = q[(i-1)/2]
	}
	q[i] = item
}

// pop removes the minimum. It moves the vacant slot down to a leaf and sifts the last item up from there (bottom-up
// deletion), which avoids branch mispredictions on the way down.
func (q *minHeap) pop() heapItem {
	heap := *q
	last := len(*q) - 1
	minimum := heap[0]
	hole := 0
	for child := 1; child < last; child = 2*hole + 1 {
		var right int
		if heap[child+1].key < heap[child].key {
			right = 1
		}
		heap[hole] = heap[child+right]
		hole = child + right
	}
	heap.siftUp(hole, heap[last])
	*q = heap[:last]
	return minimum
}
