package server

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/auscult/auscult/internal/audit"
	"github.com/auscult/auscult/internal/tool"
)

// metrics takes its labels from closed sets alone: no user, host, argument or content.
type metrics struct {
	handler                      http.Handler
	tools                        []*tool.Tool
	calls, responses, turnedAway *prometheus.CounterVec
	seconds                      *prometheus.HistogramVec
	unrecorded                   prometheus.Counter
	configOK                     prometheus.Gauge
}

func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(prometheus.WrapRegistererWithPrefix("auscult_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, count func() int) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(count()) })
	}
	gauge("callers", "Callers that have an engine.", s.callers.count)
	gauge("host_connections", "Open connections to hosts, of all callers.", s.connections.Count)
	m := &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), tools: s.options.Tools,
		calls:      counter("calls_total", "Calls, counted once for each host.", "tool", "status"),
		responses:  counter("http_responses_total", "HTTP responses.", "code"),
		turnedAway: counter("turned_away_total", "Requests refused before any engine: login, flood or unavailable.", "reason"),
		seconds:    with.NewHistogramVec(prometheus.HistogramOpts{Name: "call_duration_seconds", Help: "Time of a call on one host."}, []string{"tool"}),
		unrecorded: with.NewCounter(prometheus.CounterOpts{Name: "audit_failures_total", Help: "Writes to the audit log that failed, each of which cost a call."}),
		configOK:   with.NewGauge(prometheus.GaugeOpts{Name: "config_last_reload_successful", Help: "0 while a changed configuration is not in force."}),
	}
	m.reloaded(nil)
	return m
}

func (m *metrics) recorded(records []audit.Record, err error) {
	if err != nil {
		m.unrecorded.Inc()
		return
	}
	for _, r := range records {
		if r.Kind != audit.Outcome {
			continue
		}
		name := "other"
		if slices.ContainsFunc(m.tools, func(t *tool.Tool) bool { return t.Name == r.Tool }) {
			name = r.Tool
		}
		m.calls.WithLabelValues(name, r.Status).Inc()
		m.seconds.WithLabelValues(name).Observe(r.Duration.Seconds())
	}
}

func (m *metrics) answered(status int) { m.responses.WithLabelValues(strconv.Itoa(status)).Inc() }

func (m *metrics) reloaded(err error) {
	if err == nil {
		m.configOK.Set(1)
	} else {
		m.configOK.Set(0)
	}
}
