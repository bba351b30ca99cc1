package main

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// roundTrip is the latency that the delay proxy adds.
const roundTrip = 20 * time.Millisecond

// writeDelayedKubeconfig starts a delay proxy that lasts as long as ctx, and writes a kubeconfig that leads through it.
func writeDelayedKubeconfig(ctx context.Context, config *api.Config, path string) error {
	if err := api.MinifyConfig(config); err != nil {
		return err
	}
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	server, err := url.Parse(cluster.Server)
	if err != nil {
		return err
	}
	proxy, err := startDelayProxy(ctx, net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443")))
	if err != nil {
		return err
	}
	cluster.TLSServerName = cmp.Or(cluster.TLSServerName, server.Hostname())
	server.Host = proxy
	cluster.Server = server.String()
	return clientcmd.WriteToFile(*config, path)
}

// startDelayProxy returns a loopback address that is one roundTrip away from target.
func startDelayProxy(ctx context.Context, target string) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(ctx, client, target)
		}
	}()
	return listener.Addr().String(), nil
}

// relay connects a client to target, and copies in both directions with the added latency.
func relay(ctx context.Context, client net.Conn, target string) {
	// TCP's own handshake would take this long.
	time.Sleep(roundTrip)
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		_ = client.Close()
		return
	}
	go copyDelayed(server, client)
	copyDelayed(client, server)
}

// copyDelayed delivers each chunk half a round trip after it arrived. Chunks overlap, so bandwidth is not limited.
func copyDelayed(to, from net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	const maxInFlight = 4096
	const size = 64 << 10
	inFlight := make(chan chunk, maxInFlight)
	go func() {
		defer close(inFlight)
		buffer := make([]byte, size)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			inFlight <- chunk{append([]byte(nil), buffer[:n]...), time.Now().Add(roundTrip / 2)}
		}
	}()
	for next := range inFlight {
		time.Sleep(time.Until(next.due))
		// A failed write means that the peer has gone, and the other direction then closes from.
		_, _ = to.Write(next.data)
	}
	_ = to.Close()
}
