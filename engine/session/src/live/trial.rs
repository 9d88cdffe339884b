//! Changes that can still be taken back.
//!
//! The inverse of a change undoes it, except in a query that depends on history. Those get their turn last,
//! when no other has failed, and one that has to undo its turn all the same is lost for good.

use std::mem::take;
use std::rc::Rc;

use rillway_data::Error;

use super::Live;
use super::query::{Trouble, Turn};
use crate::Event;

#[derive(Default)]
pub struct Trial {
    turn: Turn,
    /// Whether the turn is the starting rows of one new query, not a transaction.
    is_opening: bool,
    /// The queries that have yet to get the turn, in two rounds.
    first: Vec<usize>,
    last: Vec<usize>,
    /// Those that have it, each with whether it could start at once: only then are its failures the turn's.
    given: Vec<(usize, bool)>,
    failure: Option<Error>,
}

impl Trial {
    pub fn of_transaction(turn: Turn, first: Vec<usize>, last: Vec<usize>) -> Trial {
        Trial { turn, first, last, ..Trial::default() }
    }

    pub fn of_opening(query: usize, turn: Turn) -> Trial {
        Trial { turn, is_opening: true, first: vec![query], ..Trial::default() }
    }
}

impl Live {
    /// Takes the trial one stage on, when all queries have done what they can. Returns whether there was one.
    pub(super) fn advance_trial(&mut self, events: &mut Vec<Event>) -> bool {
        let Some(mut trial) = self.trial.take() else { return false };
        if let Some(error) = trial.failure.take() {
            events.push(Event::new("failed", 0, error.to_string()));
            self.undo(trial, &error, events);
            return true;
        }
        let round = take(if trial.first.is_empty() { &mut trial.last } else { &mut trial.first });
        for &number in &round {
            let given = self.queries.get_mut(&number).map(|query| (number, query.give(trial.turn.clone())));
            trial.given.extend(given);
        }
        self.trial = (!round.is_empty()).then_some(trial);
        self.due = round;
        self.trial.is_some()
    }

    /// Fails the trial if the trouble is its fault. Otherwise the script gets `error`, and the query goes on.
    pub(super) fn hear(&mut self, number: usize, trouble: Trouble, events: &mut Vec<Event>) {
        let (Trouble::Rows(error) | Trouble::Fatal(error)) = &trouble;
        match self.trial.as_mut().filter(|trial| trial.given.contains(&(number, true))) {
            Some(trial) => trial.failure = trial.failure.take().or_else(|| Some(error.clone())),
            None => events.push(Event::new("error", number, error.to_string())),
        }
        if let Trouble::Fatal(error) = trouble {
            self.lose(number, &error, events);
        }
    }

    fn undo(&mut self, trial: Trial, error: &Error, events: &mut Vec<Event>) {
        if trial.is_opening {
            return trial.given.iter().for_each(|(number, _)| self.close(*number));
        }
        for (input, changes) in trial.turn.iter().rev() {
            self.inputs.entry(*input).and_modify(|input| input.undo(changes));
        }
        let inverse =
            Rc::new(trial.turn.iter().rev().map(|(input, changes)| (*input, changes.negated())).collect());
        for (number, _) in trial.given {
            let Some(query) = self.queries.get_mut(&number) else { continue };
            if query.withdraw(&inverse) && query.is_historical {
                let cause =
                    "this table depends on the order of past changes, so it cannot undo a failed transaction";
                self.lose(number, &error.clone().within(cause), events);
            } else {
                self.due.push(number);
            }
        }
    }

    fn lose(&mut self, number: usize, error: &Error, events: &mut Vec<Event>) {
        events.push(Event::new("lost", number, error.to_string()));
        self.close(number);
    }
}
