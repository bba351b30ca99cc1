package testserver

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

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// LDAPPassword is the password of cn=reader,dc=test.
const LDAPPassword = "s3cret-of-ldap"

// LDAPSchemas holds, by schema, the section of an LDAPSyncConfig that reads the test directory.
var LDAPSchemas = map[string]string{
	"rfc2307": `
  groupsQuery: {baseDN: "ou=groups,dc=test", derefAliases: never, filter: (objectClass=groupOfNames), pageSize: 2}
  groupUIDAttribute: dn
  groupNameAttributes: [cn]
  groupMembershipAttributes: [member]
  usersQuery: {baseDN: "ou=users,dc=test", derefAliases: never}
  userUIDAttribute: dn
  userNameAttributes: [mail, cn]`,
	"activeDirectory": `
  usersQuery: {baseDN: "ou=users,dc=test", derefAliases: never, filter: (objectClass=person), pageSize: 2}
  userNameAttributes: [mail, cn]
  groupMembershipAttributes: [ou]`,
	"augmentedActiveDirectory": `
  groupsQuery: {baseDN: "ou=groups,dc=test", derefAliases: never}
  groupUIDAttribute: dn
  groupNameAttributes: [cn]
  usersQuery: {baseDN: "ou=users,dc=test", derefAliases: never, filter: (objectClass=person), pageSize: 2}
  userNameAttributes: [mail, cn]
  groupMembershipAttributes: [seeAlso]`,
}

// slapdConfig takes slapd's installation, the data directory, the certificate and its key.
// A search without paging returns at most two entries.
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

// LDAP is a running slapd that holds the entries of tests/testdata/ldap/directory.ldif.
type LDAP struct {
	Prefix string // starts the name of each group, and is unique to this server
	CA     string // the path of the certificate to trust

	socket      string
	certificate tls.Certificate
}

// StartLDAP starts slapd on a Unix socket, so that no free port has to be guessed for it. Call Serve to give it a port.
// It reuses the certificate of the stand-in for OpenShift.
func StartLDAP(t *testing.T) LDAP {
	t.Helper()
	dir := e2e.SocketDir(t)
	s := LDAP{
		Prefix:      "ldap" + rand.String(6),
		CA:          e2e.TempFile(t, "ca.pem", string(e2e.OpenShift(t).CA())),
		socket:      filepath.Join(dir, "socket"),
		certificate: e2e.OpenShift(t).TLS.Certificates[0],
	}
	key, err := x509.MarshalPKCS8PrivateKey(s.certificate.PrivateKey)
	testfaults.Must(t, err)
	keyFile := e2e.TempFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	entries, err := os.ReadFile(filepath.Join(testenv.Root(), "tests", "testdata", "ldap", "directory.ldif"))
	testfaults.Must(t, err)
	entriesFile := e2e.TempFile(t, "entries.ldif", strings.ReplaceAll(string(entries), "PREFIX", s.Prefix))

	tools := filepath.Join(testenv.Root(), ".tools", "ldap")
	config := e2e.TempFile(t, "slapd.conf", fmt.Sprintf(slapdConfig, tools, dir, s.CA, keyFile))
	usrLib, _ := filepath.Glob(filepath.Join(tools, "usr", "lib", "*-linux-gnu"))
	lib, _ := filepath.Glob(filepath.Join(tools, "lib", "*-linux-gnu"))
	environment := testenv.Ansible{
		Toolset: "ldap/usr",
		Home:    dir,
		Env:     map[string]string{"LD_LIBRARY_PATH": strings.Join(append(usrLib, lib...), ":")},
	}
	slapd := func(args ...string) *e2e.Process {
		return e2e.Launch(t, time.Hour, func(ctx context.Context) *exec.Cmd {
			return environment.Command(ctx, filepath.Join(tools, "usr", "sbin", "slapd"), append(args, "-f", config)...)
		})
	}
	if output, code := slapd("-T", "add", "-l", entriesFile).Wait(t); code != 0 {
		t.Fatalf("slapadd ended with status %d:\n%s", code, output)
	}
	// At this debug level, slapd logs when it has begun to listen.
	slapd("-d", "conns", "-h", "ldapi://"+url.QueryEscape(s.socket)).Await(t, "daemon: epoll: listen=")
	return s
}

// Remove deletes entries, each given as the part of its DN before ",dc=test".
func (s LDAP) Remove(t *testing.T, names ...string) {
	t.Helper()
	conn, err := ldap.DialURL("ldapi://" + s.socket)
	testfaults.Must(t, err)
	defer conn.Close()
	conn.SetTimeout(time.Minute)
	testfaults.Must(t, conn.Bind("cn=root,dc=test", "root"))
	for _, name := range names {
		testfaults.Must(t, conn.Del(ldap.NewDelRequest(name+",dc=test", nil)))
	}
}

// Serve exposes the server on a new port, with the scheme ldap or ldaps, and returns its URL.
// If drop is not empty, a request that contains it gets no response.
func (s LDAP) Serve(t *testing.T, scheme, drop string) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testfaults.Must(t, err)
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
			go s.relay(t.Context(), client, drop)
		}
	}()
	return scheme + "://" + listener.Addr().String()
}

// relay connects a client to slapd until the client disconnects.
func (s LDAP) relay(ctx context.Context, client net.Conn, drop string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "unix", s.socket)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	copyRequests(server, client, drop)
}

// copyRequests copies from client to server until a read fails. If drop is not empty, it discards each read that contains it.
func copyRequests(server io.Writer, client io.Reader, drop string) {
	request := make([]byte, 1<<16)
	for {
		size, err := client.Read(request)
		if err != nil {
			return
		}
		if drop == "" || !bytes.Contains(request[:size], []byte(drop)) {
			_, _ = server.Write(request[:size]) // If this fails, the client gets no response and reports that.
		}
	}
}
