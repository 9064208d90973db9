package geodesic

import (
	"context"
	"fmt"
	"log"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
)

func sliceColumn(x *Node, j int) *Node { return Reshape(Slice(x, AxisRange(), AxisElem(j)), -1) }

// sphere is a decoder that maps longitude and latitude, in radians, to the unit sphere.
type sphere struct{}

func (sphere) Params() []nets.Param { return nil }

func (sphere) Apply(_ []*Node, z *Node) (*Node, nets.JVP) {
	u, v := sliceColumn(z, 0), sliceColumn(z, 1)
	x := Stack([]*Node{Mul(Cos(v), Cos(u)), Mul(Cos(v), Sin(u)), Sin(v)}, 1)
	east := Stack([]*Node{Neg(Mul(Cos(v), Sin(u))), Mul(Cos(v), Cos(u)), ZerosLike(u)}, 1)
	north := Stack([]*Node{Neg(Mul(Sin(v), Cos(u))), Neg(Mul(Sin(v), Sin(u))), Cos(v)}, 1)
	return x, func(t *Node) *Node {
		parts := Split(t, 2, 2)
		return Add(Mul(parts[0], InsertAxes(east, 0)), Mul(parts[1], InsertAxes(north, 0)))
	}
}

// On a sphere, the geodesic between two points of equal latitude bends towards the pole.
func ExampleFindPaths() {
	cpu, err := device.Open("cpu", 1)
	if err != nil {
		log.Fatal(err)
	}
	defer cpu.Close()
	decoder := nets.Freeze(sphere{}, nil)
	paths, err := FindPaths(context.Background(), cpu, decoder, metrics.Euclidean{}, []float32{0, 1}, []float32{2, 1}, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("line %.3f, curve %.3f through %.2f\n", paths.Line.Length, paths.Curve.Length, paths.Curve.Points.Row(1))
	// Output: line 1.081, curve 0.944 through [1.00 1.24]
}
