package main

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func TestSidesAlternateWithinTheirOwnBudgets(t *testing.T) {
	costs := []time.Duration{time.Second, 6 * time.Second, time.Minute}
	var turns []int
	err := takeTurns(len(costs), 10*time.Second, func(side int) (time.Duration, error) {
		turns = append(turns, side)
		return costs[side], nil
	})
	if want := []int{0, 1, 2, 0, 1, 0, 0, 0}; err != nil || !slices.Equal(turns, want) {
		t.Errorf("got the turns %v and the error %v, want %v", turns, err, want)
	}
}

func TestFailedRoundEndsAllTurns(t *testing.T) {
	failure := errors.New("the recap is wrong")
	rounds := 0
	err := takeTurns(2, time.Minute, func(int) (time.Duration, error) {
		rounds++
		return 0, failure
	})
	if !errors.Is(err, failure) || rounds != 1 {
		t.Errorf("got the error %v after %d rounds", err, rounds)
	}
}
