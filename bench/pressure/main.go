// Command pressure measures what one flow's trouble does to a Belfry binary and to its other flows. It needs Linux.
//
//	go build -o belfry ./cmd/belfry && go run ./bench/pressure -belfry ./belfry answers stuck hanging
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"
	"time"
)

type options struct {
	belfry, flags, shape string
	flows                int
	watch                time.Duration
}

var cases = map[string]func(context.Context, options) error{"answers": measureAnswers, "stuck": measureStuck, "hanging": measureHanging}

func main() {
	var o options
	flag.StringVar(&o.belfry, "belfry", "./belfry", "the Belfry binary")
	flag.StringVar(&o.flags, "flags", "", "further flags for belfry serve")
	flag.IntVar(&o.flows, "flows", 0, "how many flows are in trouble; by default 40 for answers and 10,000 for hanging")
	flag.StringVar(&o.shape, "shape", "read", "what flows do with their answers: read, unread, forward or wait")
	flag.DurationVar(&o.watch, "watch", 10*time.Second, "how long the bystanders are watched once the trouble has begun")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() == 0 {
		log.Fatal("name one or more cases: answers, stuck or hanging")
	}
	for _, name := range flag.Args() {
		if err := measure(strings.ToLower(name), o); err != nil {
			log.Fatal(err)
		}
	}
}

func measure(name string, o options) error {
	if cases[name] == nil {
		return fmt.Errorf("%q is not one of answers, stuck or hanging", name)
	}
	return cases[name](context.Background(), o)
}
