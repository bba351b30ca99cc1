# shellcheck shell=bash
# What a cluster with a node and one without have in common. The functions work in the cluster's directory.

repository=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
debian=$repository/.tools/debian
node_ip=10.213.0.1
api_service_ip=10.215.0.1
daemons=()
# KUBEPLAY_TEST_SERVER=1.21 takes the API server and the controllers from the toolset server-1.21.
servers=$repository/.tools/cluster/bin
[[ -z ${KUBEPLAY_TEST_SERVER:-} ]] || servers=$repository/.tools/server-$KUBEPLAY_TEST_SERVER/bin

use_debian() {
  local triplet
  triplet=$(uname -m)-linux-gnu
  export PATH=$repository/.tools/cluster/bin:$debian/usr/bin:$debian/bin:$debian/usr/sbin:$debian/sbin:$PATH
  export LD_LIBRARY_PATH=$debian/usr/lib/$triplet:$debian/lib/$triplet
}

# Starts a program in a process group of its own. It ends with this shell, even if the shell is killed.
daemon() { # log command...
  setsid setpriv --pdeathsig KILL "${@:2}" </dev/null >"log/$1" 2>&1 &
  daemons+=($!)
}

await() { # command...
  local deadline=$((SECONDS + 180)) pid
  until "$@" >/dev/null 2>&1; do
    for pid in "${daemons[@]}"; do
      kill -0 "$pid" 2>/dev/null || deadline=0
    done
    if ((SECONDS > deadline)); then
      tail -n 8 log/* >&2
      echo "cluster: gave up on '$*'; the ends of its logs are above" >&2
      return 1
    fi
    sleep 0.3
  done
}

# Picks from below the range that the kernel gives to outgoing connections.
free_port() {
  local port
  while port=$((20000 + RANDOM % 12000)) && grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp{,6}; do :; done
  echo "$port"
}

certificate() { # name subject [option...]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 \
    -keyout "$1.key" -out "$1.crt" -subj "$2" "${@:3}" 2>>log/openssl || { cat log/openssl >&2; return 1; }
}

make_credentials() {
  local leaf=(-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE)
  certificate ca /CN=test-ca -addext keyUsage=critical,keyCertSign
  certificate admin /O=system:masters/CN=admin "${leaf[@]}"
  certificate server /CN=kubernetes "${leaf[@]}" \
    -addext "subjectAltName=IP:127.0.0.1,IP:$node_ip,IP:$api_service_ip,DNS:localhost,DNS:kubernetes.default.svc"
  openssl genrsa -out sa.key 2048
}

print_kubeconfig() { # port
  cat <<YAML
apiVersion: v1
kind: Config
current-context: test
clusters:
- name: test
  cluster:
    server: https://127.0.0.1:$1
    certificate-authority-data: $(base64 -w0 ca.crt)
contexts:
- name: test
  context:
    cluster: test
    user: admin
users:
- name: admin
  user:
    client-certificate-data: $(base64 -w0 admin.crt)
    client-key-data: $(base64 -w0 admin.key)
YAML
}

start_api_server() { # option...
  # etcd wants a port even in the name of a Unix socket.
  daemon etcd etcd --data-dir etcd --unsafe-no-fsync --logger zap --listen-peer-urls unix://peers:0 \
    --listen-client-urls unix://etcd:0 --advertise-client-urls unix://etcd:0
  await test -S etcd:0
  daemon apiserver "$servers/kube-apiserver" --etcd-servers unix://etcd:0 --advertise-address "$node_ip" \
    --tls-cert-file server.crt --tls-private-key-file server.key --client-ca-file ca.crt \
    --kubelet-client-certificate admin.crt --kubelet-client-key admin.key --kubelet-preferred-address-types InternalIP \
    --service-account-issuer https://kubernetes.default.svc --service-account-key-file sa.key \
    --service-account-signing-key-file sa.key --service-cluster-ip-range 10.215.0.0/16 \
    --authorization-mode RBAC --allow-privileged "$@"
}

start_controllers() { # kubeconfig
  await kubectl --kubeconfig "$1" --cache-dir cache --request-timeout 5s get --raw /readyz
  local insecure=()
  [[ ${KUBEPLAY_TEST_SERVER:-} != 1.21 ]] || insecure=(--port 0) # It would listen on a fixed one.
  daemon controllers "$servers/kube-controller-manager" --kubeconfig "$1" --leader-elect=false --secure-port 0 "${insecure[@]}" \
    --root-ca-file ca.crt --service-account-private-key-file sa.key --flex-volume-plugin-dir flex --kube-api-qps 200 --kube-api-burst 400
}
