//go:build integration && !nopods

package tests

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"
	"k8s.io/apimachinery/pkg/util/rand"

	"kubeplay/tests/rig/testenv"
)

const ldapPassword = "s3cret-of-ldap"

// Without paging, a search returns at most two entries.
const slapdConfig = `attributeoptions range=
include %[1]s/etc/ldap/schema/core.schema
include %[1]s/etc/ldap/schema/cosine.schema
include %[1]s/etc/ldap/schema/nis.schema
include %[1]s/etc/ldap/schema/inetorgperson.schema
modulepath %[1]s/usr/lib/ldap
moduleload back_mdb
TLSCertificateFile %[3]s
TLSCertificateKeyFile %[4]s
sizelimit size=2 size.prtotal=unlimited
database mdb
dbnosync
suffix dc=test
rootdn cn=root,dc=test
rootpw root
directory %[2]s
access to * by users read by anonymous auth
`

// ldapServer is a running slapd that holds testdata/ldap/directory.ldif.
type ldapServer struct {
	Prefix string // of its groups' names
	CA     string // a file

	socket      string
	certificate tls.Certificate
}

// startLDAP runs slapd on a socket, so that no free port has to be guessed. serve gives it ports.
func startLDAP(t *testing.T) ldapServer {
	t.Helper()
	dir := socketDir(t)
	s := ldapServer{Prefix: "ldap" + rand.String(6), socket: filepath.Join(dir, "socket"), certificate: openShift(t).TLS.Certificates[0]}
	s.CA = tempFile(t, "ca.pem", string(openShift(t).CA()))
	key, err := x509.MarshalPKCS8PrivateKey(s.certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadFile("testdata/ldap/directory.ldif")
	if err != nil {
		t.Fatal(err)
	}
	tools := filepath.Join(testenv.Root(), ".tools", "ldap")
	keyFile := tempFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	config := tempFile(t, "slapd.conf", fmt.Sprintf(slapdConfig, tools, dir, s.CA, keyFile))
	libraries, _ := filepath.Glob(filepath.Join(tools, "usr", "lib", "*-linux-gnu"))
	more, _ := filepath.Glob(filepath.Join(tools, "lib", "*-linux-gnu"))
	environment := testenv.Ansible{Toolset: "ldap/usr", Home: dir, Env: map[string]string{"LD_LIBRARY_PATH": strings.Join(append(libraries, more...), ":")}}
	slapd := func(args ...string) *running {
		return launch(t, time.Hour, func(ctx context.Context) *exec.Cmd {
			return environment.Command(ctx, filepath.Join(tools, "usr", "sbin", "slapd"), append(args, "-f", config)...)
		})
	}
	if output, code := slapd("-T", "add", "-l", tempFile(t, "entries.ldif", strings.ReplaceAll(string(entries), "PREFIX", s.Prefix))).wait(t); code != 0 {
		t.Fatalf("slapadd ended with status %d:\n%s", code, output)
	}
	// At this level it says when it has begun to listen.
	slapd("-d", "conns", "-h", "ldapi://"+url.QueryEscape(s.socket)).await(t, "daemon: epoll: listen=")
	return s
}

// remove deletes entries, given by the part of their DN before dc=test.
func (s ldapServer) remove(t *testing.T, names ...string) {
	t.Helper()
	conn, err := ldap.DialURL("ldapi://" + s.socket)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	conn.SetTimeout(time.Minute)
	if err := conn.Bind("cn=root,dc=test", "root"); err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if err := conn.Del(ldap.NewDelRequest(name+",dc=test", nil)); err != nil {
			t.Fatal(err)
		}
	}
}

// serve returns the URL of a new port. A request that holds the text lost, unless that is empty, is never answered.
func (s ldapServer) serve(t *testing.T, scheme, lost string) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if scheme == "ldaps" {
				client = tls.Server(client, &tls.Config{Certificates: []tls.Certificate{s.certificate}})
			}
			go s.relay(t.Context(), client, lost)
		}
	}()
	return scheme + "://" + listener.Addr().String()
}

func (s ldapServer) relay(ctx context.Context, client net.Conn, lost string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "unix", s.socket)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	request := make([]byte, 1<<16)
	for {
		size, err := client.Read(request)
		if err != nil {
			return
		}
		if lost == "" || !bytes.Contains(request[:size], []byte(lost)) {
			_, _ = server.Write(request[:size]) // The client notices.
		}
	}
}
