package child

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// runGrandchild starts a shell, which starts a process of its own. Both hold this process's standard output.
func runGrandchild() {
	command := Detached(context.Background(), "sh", "-c", "sleep 0.5; sleep 600 & echo started; wait")
	command.Stdout = os.Stdout
	_ = RunGuarded(command)
}

func TestRunGuardedKillsDescendantsWhenTheParentIsKilled(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), "CHILD_MODE=parent")
	parent.Stdout = writer
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	_ = writer.Close()
	_ = reader.SetDeadline(time.Now().Add(time.Minute))
	if line, err := bufio.NewReader(reader).ReadString('\n'); line != "started\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	_ = parent.Process.Kill()
	_ = parent.Wait()
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("a descendant still holds the output: %v", err)
	}
}

func TestRunGuardedLeavesADaemonOfACommandThatEnded(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	command := Detached(t.Context(), "sh", "-c", "(sleep 0.3; echo alive) &")
	command.Stdout = writer
	if err := RunGuarded(command); err != nil {
		t.Fatal(err)
	}
	_ = writer.Close()
	if output, _ := io.ReadAll(reader); string(output) != "alive\n" {
		t.Errorf("got %q", output)
	}
}
