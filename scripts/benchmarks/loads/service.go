// Maps, JSON and sorting, with the garbage that they make.
package main

import (
	"encoding/json"
	"sort"
	"strconv"
)

func main() {
	for round := 0; round < 300; round++ {
		byKey := map[string]int{}
		var keys []string
		for i := 0; i < 3000; i++ {
			keys = append(keys, "k"+strconv.Itoa(i))
			byKey[keys[i]] = i
		}
		sort.Strings(keys)
		text, _ := json.Marshal(byKey)
		json.Unmarshal(text, &byKey)
	}
}
