// Pgo does the work of a small JSON endpoint in a loop, and prints the nanoseconds per request.
// It is the program on which the gain of profile-guided optimisation is measured.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"strings"
	"time"
)

type item struct {
	Name     string `json:"name"`
	Price    int    `json:"price"`
	Quantity int    `json:"quantity"`
}

type rule interface{ apply(item) int }

type bulk struct{ from, percent int }

func (b bulk) apply(i item) int {
	if i.Quantity < b.from {
		return i.Price
	}
	return i.Price - i.Price*b.percent/100
}

type voucher struct{ prefix string }

func (v voucher) apply(i item) int {
	if strings.HasPrefix(i.Name, v.prefix) {
		return i.Price / 2
	}
	return i.Price
}

func quote(body []byte, rules []rule) ([]byte, error) {
	var order []item
	if err := json.Unmarshal(body, &order); err != nil {
		return nil, err
	}
	for i, ordered := range order {
		for _, r := range rules {
			order[i].Price = min(order[i].Price, r.apply(ordered))
		}
	}
	return json.Marshal(order)
}

func main() {
	output := flag.String("o", "", "write a CPU profile to this file")
	duration := flag.Duration("duration", time.Second, "how long to run")
	flag.Parse()
	if *output != "" {
		file, err := os.Create(*output)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	rules := []rule{voucher{"tea"}}
	for from := range 100 {
		rules = append(rules, bulk{from, from / 4})
	}
	body := []byte("[" + strings.Repeat(`{"name":"green tea","price":450,"quantity":12},`, 9) + `{"name":"teapot","price":2900,"quantity":1}]`)
	start, requests := time.Now(), 0
	for ; time.Since(start) < *duration; requests++ {
		if _, err := quote(body, rules); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(time.Since(start).Nanoseconds() / int64(max(requests, 1)))
	pprof.StopCPUProfile()
}
