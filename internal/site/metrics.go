package site

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pencil-scheduling/pencil/internal/base/version"
)

// measure starts counting, and returns the handler for the metrics listener. No
// label names a host or a person, so their number stays small.
func (s *Site) measure() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics := promauto.With(registry)

	metrics.NewGauge(prometheus.GaugeOpts{
		Name: "pencil_build_info", Help: "The running version.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)

	requests := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "pencil_requests_total", Help: "Requests answered.",
	}, []string{"door", "status"})
	durations := metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "pencil_request_seconds", Help: "Time taken to answer.", Buckets: prometheus.ExponentialBuckets(0.0001, 4, 9),
	}, []string{"door"})
	s.Server.Observe(func(door string, status int, took time.Duration) {
		requests.WithLabelValues(door, strconv.Itoa(status)).Inc()
		durations.WithLabelValues(door).Observe(took.Seconds())
	})

	attempts := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "pencil_outbox_attempts_total", Help: "Attempts to deliver a message.",
	}, []string{"channel", "delivered"})
	s.Outbox.Observe(func(channel string, delivered bool) {
		attempts.WithLabelValues(channel, strconv.FormatBool(delivered)).Inc()
	})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "pencil_outbox_queued", Help: "Messages still to be delivered, by any node.",
	}, s.queuedMessages)

	watch := s.Engine.Clock()
	metrics.NewCounterFunc(prometheus.CounterOpts{
		Name: "pencil_clock_jumps_total", Help: "Jumps of the clock, forward or back, that this node has seen.",
	}, func() float64 { return float64(watch.Jumps()) })
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "pencil_clock_wait_seconds", Help: "Running time until erasure and releases catch up after a jump or a restore.",
	}, func() float64 { return watch.Status().Left.Seconds() })

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.Handle("GET /healthz", s.Server)
	mux.Handle("GET /readyz", s.Server)
	return mux
}

func (s *Site) queuedMessages() float64 {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	count, err := s.Store.QueuedMessages(ctx)
	if err != nil {
		return math.NaN()
	}
	return float64(count)
}
