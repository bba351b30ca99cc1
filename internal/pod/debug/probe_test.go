package debug

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const nodeRoot = "8:1 /"

type fakeProcess struct {
	pid, cgroup, root, state string
	started                  int
}

func (p fakeProcess) write(t *testing.T, proc string) {
	t.Helper()
	if err := os.Mkdir(filepath.Join(proc, p.pid), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"cgroup":    p.cgroup,
		"stat":      fmt.Sprintf("%s (a) b\n*) %s %s%d 0", p.pid, cmp.Or(p.state, "S"), strings.Repeat("0 ", 18), p.started),
		"status":    "Uid:\t0\t7\t0\t0\nGid:\t0\t8\t0\t0",
		"mountinfo": "20 1 " + cmp.Or(p.root, "0:55 /") + " / rw - fs fs rw\n21 20 8:1 / /host rw - fs fs rw",
	} {
		if err := os.WriteFile(filepath.Join(proc, p.pid, name), []byte(text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestProbeFindsMainProcess(t *testing.T) {
	const v2 = "0::/kubepods.slice/pod.slice/"
	others := []fakeProcess{
		{pid: "1", cgroup: "0::/init.scope", root: nodeRoot},
		{pid: "self", cgroup: "0::/"},
		{pid: "10", cgroup: v2 + "crio-conmon-c0ffee.scope", root: nodeRoot},
		{pid: "11", cgroup: "4:pids:/kubepods/pod/crio-conmon-c0ffee", root: nodeRoot},
		{pid: "12", cgroup: "0::/machine.slice/libpod-conmon-c0ffee.scope", root: nodeRoot},
		{pid: "13", cgroup: v2 + "conmonrs-c0ffee.scope", root: nodeRoot},
		{pid: "14", cgroup: "4:pids:/kubepods/pod/kata_c0ffee", root: nodeRoot},
		{pid: "15", cgroup: "0::/system.slice/containerd.service", root: nodeRoot},
	}
	inCgroup := func(cgroup string) []fakeProcess { return []fakeProcess{{pid: "50", cgroup: cgroup}} }
	withRoot := func(root string) []fakeProcess { return []fakeProcess{{pid: "50", cgroup: "0::/c0ffee", root: root}} }
	for name, c := range map[string]struct {
		processes []fakeProcess
		want      string
		foreign   bool
	}{
		"CRI-O and systemd":       {processes: inCgroup(v2 + "crio-c0ffee.scope"), want: "/proc/50"},
		"crun's subgroup":         {processes: inCgroup("0::/../../crio-c0ffee.scope/container"), want: "/proc/50"},
		"CRI-O and cgroupfs":      {processes: inCgroup("5:rdma:/\n4:pids:/kubepods/pod/crio-c0ffee"), want: "/proc/50"},
		"containerd and systemd":  {processes: inCgroup(v2 + "cri-containerd-c0ffee.scope"), want: "/proc/50"},
		"containerd and cgroupfs": {processes: inCgroup("4:pids:/kubepods/pod/c0ffee"), want: "/proc/50"},
		"mixed drivers":           {processes: inCgroup("4:pids:/pod.slice:cri-containerd:c0ffee"), want: "/proc/50"},
		"Docker":                  {processes: inCgroup(v2 + "docker-c0ffee.scope"), want: "/proc/50"},
		"numbers that wrapped": {
			processes: []fakeProcess{{pid: "20", cgroup: "0::/c0ffee", started: 9}, {pid: "50", cgroup: "0::/c0ffee", started: 8}},
			want:      "/proc/50",
		},
		"a root on the node's disk": {processes: withRoot("8:1 /snapshots/4"), want: "/proc/50"},
		"after nsenter":             {processes: withRoot(nodeRoot), want: "/proc/50", foreign: true},
		"only a zombie":             {processes: []fakeProcess{{pid: "50", cgroup: "0::/c0ffee", state: "Z"}}},
		"only monitors":             {},
	} {
		t.Run(name, func(t *testing.T) {
			proc := t.TempDir()
			for _, process := range append(c.processes, others...) {
				process.write(t, proc)
			}
			output, _ := exec.CommandContext(t.Context(), "sh", "-c", probeScript, "sh", proc, "c0ffee").Output()
			got, err := parseProbeOutput(string(output))
			if (err != nil) != (c.want == "") || got.process != c.want || got.mayShareInitRoot != c.foreign {
				t.Errorf("got %+v, %v; want %q", got, err, c.want)
			}
			if err == nil && got.target != (User{7, 8}) {
				t.Errorf("got the user %v, want 7:8", got.target)
			}
		})
	}
}
