package health

import (
	"github.com/prometheus/client_golang/prometheus"

	"belfry/internal/app/settings"
)

func collectStorage(metrics chan<- prometheus.Metric, storage settings.Storage) {
	gauge := func(name, help string, value int64, labels prometheus.Labels) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	gauge("belfry_details_bytes", "What the inputs, outputs and logs of ended runs take.", storage.Details, nil)
	gauge("belfry_details_budget_bytes", "The most that they may take.", storage.Budget, nil)
	gauge("belfry_database_bytes", "What the whole database takes.", storage.Database, nil)
	if storage.DiskSize > 0 {
		gauge("belfry_disk_room_bytes", "What the database has left of its disk.", storage.Room, nil)
	}
	// A deleted flow's slug may have been taken again.
	bySlug := map[string]int64{}
	for _, use := range storage.Flows {
		bySlug[use.Slug] += use.Bytes
	}
	for slug, bytes := range bySlug {
		gauge("belfry_flow_details_bytes", "What the details of the largest flows take.", bytes, prometheus.Labels{"flow": slug})
	}
}
