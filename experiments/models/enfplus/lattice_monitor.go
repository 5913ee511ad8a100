package enfplus

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs"
)

// A monitor follows the losses of training. One large loss may come from a hard example, but several in a row mean
// that the ODE has become unstable. Its gradient is then noise, which leads nowhere, so training must back off.
type monitor struct {
	level    *graphs.Tensor // the running mean of the logarithm of the loss
	failures *graphs.Tensor // large losses in a row
	brake    *graphs.Tensor // minus the logarithm of the factor on the learning rate
}

func newMonitor() monitor {
	return monitor{graphs.NewTensor("monitor/level", 1), graphs.NewTensor("monitor/failures", 1), graphs.NewTensor("monitor/brake", 1)}
}

func (m monitor) state() []*graphs.Tensor { return []*graphs.Tensor{m.level, m.failures, m.brake} }

// typicalError returns the root of the recent losses.
func (m monitor) typicalError() float64 { return math.Exp(float64(m.level.Data[0]) / 2) }

// caution returns the factor on the learning rate. It falls with each instability, and recovers over a few hundred steps.
func (m monitor) caution() float64 { return math.Exp(-float64(m.brake.Data[0])) }

// unstable takes in a step's loss, and reports whether it is at least the third in a row above the limit.
func (m monitor) unstable(loss, limit float64) bool {
	level, failures, brake := &m.level.Data[0], &m.failures.Data[0], &m.brake.Data[0]
	if loss <= limit {
		if *level == 0 {
			*level = float32(math.Log(limit + 1e-20))
		}
		*level += 0.02 * (float32(math.Log(loss+1e-20)) - *level)
		*failures, *brake = 0, max(0, *brake-0.003)
		return false
	}
	if *failures++; *failures < 3 {
		return false
	}
	*brake = min(3, *brake+0.2)
	return true
}
