# Process 1 of a one-node cluster. node.py starts it in namespaces of its own, in a folder with its settings.
set -eu
hostname node

# The kubelet sees only the cgroups below ours, and none of the machine's state.
hierarchies=$(awk '$3 ~ /^cgroup2?$/ { print $3, $2, $4 }' /proc/mounts)
umount --recursive /sys/fs/cgroup
mount -t tmpfs cgroups /sys/fs/cgroup
echo "$hierarchies" | while read -r kind folder options; do
    mkdir "$folder"
    mount -t "$kind" -o "$options" "$kind" "$folder"
done
mount -t tmpfs run /run
for folder in /var/lib /var/log /opt; do
    mkdir -p "private$folder"
    mount --bind "private$folder" "$folder"
done
echo "nameserver $NODE_IP" >/run/resolv.conf
mount --bind /run/resolv.conf /etc/resolv.conf

# The kubelet would write these, which are the whole machine's, unless they read as it wants them.
while read -r name value; do
    echo "$value" >"/run/${name##*/}"
    mount --bind "/run/${name##*/}" "/proc/sys/$name"
done <sysctls
mount --make-rshared /

# There is no route to anywhere but the pods and the services.
ip link set lo up
ip link add node0 type bridge
ip address add "$NODE_IP/24" dev node0
ip link set node0 up
ip route add "$SERVICE_RANGE" dev node0

start() {
    "$@" >"logs/$1" 2>&1 &
}

start containerd --config containerd.toml
start etcd --data-dir /run/etcd --unsafe-no-fsync --log-level warn
openssl genrsa -out accounts.key 2048 2>/dev/null
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir pki --token-auth-file tokens.csv \
    --advertise-address "$NODE_IP" --service-cluster-ip-range "$SERVICE_RANGE" --allow-privileged \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --service-account-issuer https://node --kubelet-preferred-address-types InternalIP
until [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done
ctr --namespace k8s.io images import images.tar
until kubectl --kubeconfig inside.conf get --raw /readyz >/dev/null 2>&1; do sleep 1; done

start kube-controller-manager --kubeconfig inside.conf --leader-elect=false --secure-port 0 \
    --node-monitor-grace-period 10m
start kube-scheduler --kubeconfig inside.conf --leader-elect=false --secure-port 0
start kubelet --kubeconfig inside.conf --config kubelet.json --node-ip "$NODE_IP"
start kube-proxy --kubeconfig inside.conf --conntrack-max-per-core 0 --oom-score-adj 0 --cluster-cidr "$POD_RANGE"
start coredns -conf Corefile
touch started
# It ends with the test, even one that is killed.
read -r _
