package timeline

import (
	_ "embed"
	"fmt"
	"html/template"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// The measures of the picture, in pixels.
const (
	boxWidth   = 164
	boxHeight  = 40
	columnStep = 236
	rowStep    = 50
	headHeight = 76
	footHeight = 26
	margin     = 2
	labelRunes = 13
)

// hues tell neighbouring lines apart, and stand out from white and from near-black. There is no
// green among them, which would read as success.
var hues = []string{"#3b82f6", "#d97706", "#a855f7", "#0e9bb5", "#e5488f"}

//go:embed timeline.svg.tmpl
var source string

var drawing = template.Must(template.New("timeline").Parse(source))

type picture struct {
	Width, Height       int
	BoxWidth, BoxHeight int
	Description         string
	Scope, Legend       string
	LegendY             int
	Columns             []column
	Lines               []line
}

type column struct {
	X           int
	Name, Order string
	Boxes       []box
}

type box struct {
	step
	Y          int
	Hue, Short string
	Where      string
}

type line struct {
	Path, Hue string
	Dotted    bool // it passes over a stage
}

// SVG draws the events of one lane, given oldest first. The picture has no script and no style
// and takes its text colour from the page, so it suits any theme and any content security policy.
func SVG(history []api.Event) template.HTML {
	o := sortIntoStages(history)
	var svg strings.Builder
	if err := drawing.Execute(&svg, layOut(&o)); err != nil {
		panic(err) // the template and its data are both fixed here
	}
	return template.HTML(svg.String()) //nolint:gosec // html/template has escaped it
}

func layOut(o *stageOrders) picture {
	p := picture{
		Width: left(finished) + boxWidth + margin, Height: top(len(o[accepted])) + footHeight,
		BoxWidth: boxWidth, BoxHeight: boxHeight, Description: describe(o), Scope: scope(o),
		Legend: "Lines that cross changed places. A dashed box came before a lower ticket. # is the position in the log.",
	}
	p.LegendY = p.Height - footHeight/3
	for stage, steps := range o {
		c := column{X: left(stage), Name: stageNames[stage], Order: verdict(o, stage)}
		for row, s := range steps {
			hue := hues[s.Ticket%uint64(len(hues))]
			c.Boxes = append(c.Boxes, box{step: s, Y: top(row), Hue: hue, Short: shorten(s.Label), Where: where(s.Positions)})
			for earlier := stage - 1; earlier >= accepted; earlier-- {
				if before := o.row(earlier, s.Ticket); before >= 0 {
					p.Lines = append(p.Lines, line{Path: curve(earlier, before, stage, row), Hue: hue, Dotted: earlier < stage-1})
					break
				}
			}
		}
		p.Columns = append(p.Columns, c)
	}
	return p
}

func left(stage int) int { return margin + stage*columnStep }

func top(row int) int { return headHeight + row*rowStep }

// curve leads from a row of one stage to a row of a later one.
func curve(earlier, from, stage, to int) string {
	x1, x2 := left(earlier)+boxWidth, left(stage)
	y1, y2 := top(from)+boxHeight/2, top(to)+boxHeight/2
	middle := (x1 + x2) / 2
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, middle, y1, middle, y2, x2, y2)
}

func shorten(label string) string {
	if runes := []rune(label); len(runes) > labelRunes {
		return string(runes[:labelRunes-1]) + "…"
	}
	return label
}

// where gives the position of a step's event, or those of its first and its last.
func where(positions []uint64) string {
	if len(positions) == 1 {
		return fmt.Sprintf("#%d", positions[0])
	}
	return fmt.Sprintf("#%d, then #%d", positions[0], positions[len(positions)-1])
}

// scope says which tickets the picture holds.
func scope(o *stageOrders) string {
	switch gaps := o.gaps(); {
	case len(o[accepted]) == 0:
		return "This lane has had no ticket."
	case len(gaps) == 0:
		return "Every ticket of the lane is shown."
	default:
		return fmt.Sprintf("%d tickets are shown. Left out: %s.", len(o[accepted]), strings.Join(gaps, " and "))
	}
}

func verdict(o *stageOrders, stage int) string {
	switch {
	case len(o[stage]) == 0:
		return "none yet"
	case o.inTicketOrder(stage) && len(o.gaps()) > 0:
		return "in order among those shown"
	case o.inTicketOrder(stage):
		return "in ticket order"
	default:
		return "out of ticket order"
	}
}

// describe says all that the lines say, for those who cannot see them.
func describe(o *stageOrders) string {
	sentences := make([]string, stages)
	for stage, steps := range o {
		order := make([]string, len(steps))
		for i, s := range steps {
			order[i] = fmt.Sprintf("%d %s", s.Ticket, s.Label)
		}
		sentence := fmt.Sprintf("%s %s: %s", stageNames[stage], verdict(o, stage), strings.Join(order, ", "))
		sentences[stage] = strings.TrimSuffix(sentence, ": ") + "."
	}
	return strings.Join(append(sentences, scope(o)), " ")
}
