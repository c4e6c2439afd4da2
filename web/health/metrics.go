package health

import (
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"belfry/internal/app/access"
	"belfry/internal/app/history"
	"belfry/internal/ledger"
	"belfry/internal/version"
	"belfry/internal/zone"
	"belfry/web/site"
)

// delayBuckets have at most two significant digits in milliseconds, where tallies are exact.
var delayBuckets = []time.Duration{
	time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond,
	time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, time.Hour,
}

func (s *pages) metricsRoutes() { s.Get("/metrics", access.Read, s.showMetrics) }

func (s *pages) showMetrics(c echo.Context) error {
	figures, err := s.App.History.Metrics(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	storage, err := s.App.Settings.Storage(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
			collectOutcomes(metrics, figures)
			s.collectState(metrics, figures)
			collectStorage(metrics, storage)
		}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(c.Response(), c.Request())
	return nil
}

func collectOutcomes(metrics chan<- prometheus.Metric, figures history.Metrics) {
	outcomes := prometheus.NewDesc("belfry_runs_total", "Runs that ended, and planned times that were skipped or missed.", []string{"source", "status"}, nil)
	delay := prometheus.NewDesc("belfry_start_delay_seconds", "How late runs started, counted as they end.", []string{"source"}, nil)
	took := prometheus.NewDesc("belfry_run_duration_seconds", "How long runs lasted.", []string{"source"}, nil)
	for source, tally := range figures.Totals {
		for _, status := range ledger.Statuses {
			if !status.Unfinished() {
				metrics <- prometheus.MustNewConstMetric(outcomes, prometheus.CounterValue, float64(tally.Count(status)), string(source), string(status))
			}
		}
		metrics <- prometheus.MustNewConstSummary(took, uint64(tally.Took.Count), float64(tally.Took.Sum)/1000, nil, string(source))
		if source != ledger.Scheduled && source != ledger.CatchUp {
			continue
		}
		buckets := map[float64]uint64{}
		for _, limit := range delayBuckets {
			buckets[limit.Seconds()] = uint64(tally.StartedWithin(limit))
		}
		metrics <- prometheus.MustNewConstHistogram(delay, uint64(tally.Delay.Count), float64(tally.Delay.Sum)/1000, buckets, string(source))
	}
}

func (s *pages) collectState(metrics chan<- prometheus.Metric, figures history.Metrics) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	for status, count := range figures.Unfinished {
		gauge("belfry_queue_depth", "Runs that have not ended.", float64(count), prometheus.Labels{"status": string(status)})
	}
	if figures.NextFire != 0 {
		gauge("belfry_next_fire_timestamp_seconds", "When a trigger is next to fire.", float64(figures.NextFire)/1000, nil)
	}
	commits := prometheus.NewDesc("belfry_commits_total", "The times that this server has waited for the disk to store changes.", nil, nil)
	metrics <- prometheus.MustNewConstMetric(commits, prometheus.CounterValue, float64(figures.Commits))
	health := s.App.Health()
	flag := map[bool]float64{true: 1}
	gauge("belfry_paused", "Whether everything is paused.", flag[figures.Paused], nil)
	gauge("belfry_engine_healthy", "Whether this server's engine is turning without trouble.", flag[health.Turning && health.Trouble == ""], nil)
	gauge("belfry_build_info", "The versions of this server.", 1, prometheus.Labels{"version": version.String(), "zone_data": zone.Version()})
}
