// The twin of server.ssp.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
)

type Order struct {
	Tea  string `json:"tea"`
	Cups int64  `json:"cups"`
}

type Receipt struct {
	Tea   string `json:"tea"`
	Cups  int64  `json:"cups"`
	Cents int64  `json:"cents"`
}

func text(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	io.WriteString(w, body)
}

func answer(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/hello":
		name := r.URL.Query().Get("name")
		if name == "" {
			name = "world"
		}
		text(w, 200, "hello, "+name)
	case "/order":
		var order Order
		if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
			text(w, 400, err.Error())
			return
		}
		body, _ := json.Marshal(Receipt{order.Tea, order.Cups, order.Cups * 250})
		w.Header().Set("Content-Type", "application/json")
		w.Write(body)
	default:
		text(w, 404, "not found")
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("listening on http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(answer)))
}
