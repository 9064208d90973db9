package scores

import "github.com/isosweep/isosweep/ml/neighbors"

// voteCounter counts the votes for one query at a time.
type voteCounter struct {
	// voters has one entry per neighbour and class, nearest first.
	voters []voter
	// votes has one entry per class. All are 0 between calls of findWinners.
	votes   []int
	winners []int32
}

type voter struct {
	classCount
	distance float64
}

func (p *voteCounter) setNeighbors(c *KNN, found []neighbors.Neighbor) {
	p.voters = p.voters[:0]
	for _, neighbor := range found {
		for _, n := range c.countsAt(neighbor.Index) {
			p.voters = append(p.voters, voter{n, neighbor.SquaredDistance})
		}
	}
}

// findWinners returns the classes with the most votes among the k nearest rows; if several classes tie, it keeps the
// classes with the nearest voter. The slice is valid until the next call.
func (p *voteCounter) findWinners(k int) []int32 {
	// voters[tieStart:end] are at the k-th distance. Their tiedRowCount rows share the remainingVotes.
	var tieStart, end, tiedRowCount int
	remainingVotes := k
	for ; end < len(p.voters); end++ {
		if p.voters[end].distance != p.voters[tieStart].distance {
			if tiedRowCount >= remainingVotes {
				break
			}
			tieStart = end
			remainingVotes -= tiedRowCount
			tiedRowCount = 0
		}
		tiedRowCount += int(p.voters[end].rowCount)
	}
	// Scaling all votes by tiedRowCount keeps them integers.
	best, weight := 0, tiedRowCount
	for i, v := range p.voters[:end] {
		if i == tieStart {
			weight = min(remainingVotes, tiedRowCount)
		}
		p.votes[v.class] += weight * int(v.rowCount)
		best = max(best, p.votes[v.class])
	}
	p.winners = p.winners[:0]
	var nearest float64
	for _, v := range p.voters[:end] {
		if p.votes[v.class] == best && (len(p.winners) == 0 || v.distance == nearest) {
			p.winners = append(p.winners, v.class)
			nearest = v.distance
		}
		p.votes[v.class] = 0
	}
	return p.winners
}
