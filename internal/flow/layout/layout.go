// Package layout places a flow on the canvas, top to bottom, from its outcomes alone.
//
// Rows of boxes alternate with rows of handles: every arrow has a handle of its own, which
// carries its label and its +. An arrow that passes rows runs in a lane, one lane to a target.
package layout

import (
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
)

// Sizes, in pixels.
const (
	BoxHeight   = 56
	PlusSize    = 24
	LabelWidth  = 84
	LabelHeight = 24

	wideBox   = 240
	narrowBox = 172
	laneWidth = 8
	gap       = 16
	margin    = 12
)

// A Drawing is a flow as the canvas shows it.
type Drawing struct {
	Width, Height int
	// Boxes are in reading order.
	Boxes []Box
	Links []Link
}

// A Box is a trigger, a step, or the end of an arrow that leads to no step.
type Box struct {
	Node edit.Node
	// End is set instead of Node, to a RESOLVE_ word or an id that no step has.
	End         string
	X, Y, Width int
}

// A Link is a drawn arrow.
type Link struct {
	edit.Arrow
	// Path is SVG path data.
	Path string
	// X and Y are the centre of the +. A label sits right above it.
	X, Y     int
	Labelled bool
	// Loops is set on an arrow that closes a cycle.
	Loops bool
}

// Draw lays out a document, whatever errors it holds.
func Draw(doc *flow.Document) Drawing {
	g := build(doc)
	g.place()
	g.route()
	drawing := Drawing{Width: g.width, Height: g.height}
	for _, row := range g.rows {
		for _, v := range row {
			if v.kind == box {
				drawing.Boxes = append(drawing.Boxes, Box{v.node, v.end, v.x - v.width/2, v.top, v.width})
			}
		}
	}
	for _, a := range g.arrows {
		drawing.Links = append(drawing.Links, Link{
			Arrow: a.Arrow, Path: a.path(), X: a.handle.x, Y: a.handle.bottom - PlusSize/2,
			Labelled: a.Port != edit.Next, Loops: a.loops,
		})
	}
	return drawing
}
