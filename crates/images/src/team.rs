//! Teams. A variable of `team_type` holds a place in this image's table of them.

use crate::{Failure, Image, Result, World, lock};
use ferrotran_abi::images::CURRENT_TEAM;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering};

const INITIAL_NUMBER: i64 = -1;
/// In place of a NEW_INDEX=.
const ANY_INDEX: i64 = i64::MIN;

pub struct Team {
    pub handle: i64,
    pub number: i64,
    pub parent: Option<&'static Team>,
    /// How many teams it lies within.
    pub depth: usize,
    pub members: Vec<Image>,
    /// This image's among the members, or their count if it is not one.
    pub position: usize,
    /// The handle of the first of the teams that were formed together, and one past the last.
    siblings: std::ops::Range<i64>,
}

impl Team {
    /// The position of the member with this image index.
    pub fn position_of(&self, index: i64) -> Result<usize> {
        let count = self.members.len();
        if (1..=count as i64).contains(&index) {
            return Ok(index as usize - 1);
        }
        let whose = if self.parent.is_some() { "of the team " } else { "" };
        Err(Failure::new(format!("There is no image {index}: the images {whose}are 1 to {count}")))
    }

    pub fn member(&self, index: i64) -> Result<Image> {
        Ok(self.members[self.position_of(index)?])
    }

    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Team> {
        std::iter::successors(Some(self), |team| team.parent)
    }

    fn is_child_of(&self, other: &Team) -> bool {
        self.parent.is_some_and(|parent| parent.handle == other.handle)
    }
}

/// The members of each team that one FORM TEAM makes, by number.
type Division = BTreeMap<i64, Vec<Image>>;

/// A team lasts to the end of the program, as any variable may still hold it.
pub struct Teams {
    table: Mutex<Table>,
    current: AtomicPtr<Team>,
}

struct Table {
    by_handle: Vec<&'static Team>,
    /// The first handle for each parent and division, so that a loop that forms teams uses no more.
    formed: BTreeMap<(i64, Division), i64>,
}

impl Teams {
    pub fn new(me: Image, count: usize) -> Teams {
        let initial: &Team = Box::leak(Box::new(Team {
            handle: 0,
            number: INITIAL_NUMBER,
            parent: None,
            depth: 0,
            members: (0..count).collect(),
            position: me,
            siblings: 0..0,
        }));
        Teams {
            table: Mutex::new(Table { by_handle: vec![initial], formed: BTreeMap::new() }),
            current: AtomicPtr::new(std::ptr::from_ref(initial).cast_mut()),
        }
    }

    pub fn current(&self) -> &'static Team {
        // SAFETY: it always leads to a team that has been leaked, and that nothing changes.
        unsafe { &*self.current.load(Ordering::Acquire) }
    }

    fn make_current(&self, team: &'static Team) {
        self.current.store(std::ptr::from_ref(team).cast_mut(), Ordering::Release);
    }

    pub fn find(&self, handle: i64) -> Result<&'static Team> {
        let current = self.current();
        if handle == CURRENT_TEAM || handle == current.handle {
            return Ok(current);
        }
        let table = lock(&self.table);
        let found = usize::try_from(handle).ok().and_then(|place| table.by_handle.get(place));
        found.copied().ok_or_else(|| Failure::new("This team variable does not identify a team"))
    }

    pub fn sibling(&self, number: i64) -> Result<&'static Team> {
        let handles = if number == INITIAL_NUMBER { 0..1 } else { self.current().siblings.clone() };
        let table = lock(&self.table);
        let mut siblings = handles.map(|handle| table.by_handle[handle as usize]);
        siblings.find(|team| team.number == number).ok_or_else(|| {
            Failure::new(format!(
                "No team with the number {number} was formed with the current one"
            ))
        })
    }

    /// Gives the handle of the first team, which the others follow in the order of their numbers.
    fn add(&self, me: Image, division: Division) -> i64 {
        let parent = self.current();
        let Table { by_handle, formed } = &mut *lock(&self.table);
        *formed.entry((parent.handle, division)).or_insert_with_key(|(_, division)| {
            let first = by_handle.len() as i64;
            for (handle, (&number, members)) in (first..).zip(division) {
                by_handle.push(Box::leak(Box::new(Team {
                    handle,
                    number,
                    parent: Some(parent),
                    depth: parent.depth + 1,
                    members: members.clone(),
                    position: members.iter().position(|&it| it == me).unwrap_or(members.len()),
                    siblings: first..first + division.len() as i64,
                })));
            }
            first
        })
    }
}

/// Each image with its NEW_INDEX=. Those without one fill the gaps in their old order.
fn in_order(number: i64, wishes: &[(Image, i64)]) -> Result<Vec<Image>> {
    let mut places = vec![None; wishes.len()];
    for &(image, index) in wishes.iter().filter(|(_, index)| *index != ANY_INDEX) {
        let place = usize::try_from(index - 1).ok().and_then(|position| places.get_mut(position));
        if place.is_none_or(|place| place.replace(image).is_some()) {
            let count = wishes.len();
            return Err(Failure::new(format!(
                "NEW_INDEX={index} is given twice, or is not between 1 and {count}, in team {number}"
            )));
        }
    }
    let mut others =
        wishes.iter().filter(|(_, index)| *index == ANY_INDEX).map(|(image, _)| *image);
    Ok(places.into_iter().filter_map(|place| place.or_else(|| others.next())).collect())
}

impl World {
    pub fn form_team(&self, number: i64, new_index: Option<i64>) -> Result<i64> {
        let parent = self.teams.current();
        let mut requests = vec![[i64::MIN; 2]; parent.members.len()];
        requests[parent.position] = [number, new_index.unwrap_or(ANY_INDEX)];
        self.largest(parent, requests.as_flattened_mut())?;
        let mut wishes = BTreeMap::<i64, Vec<(Image, i64)>>::new();
        for (&image, &[number, index]) in parent.members.iter().zip(&requests) {
            if number < 1 {
                return Err(Failure::new(format!("A team number must be positive, not {number}")));
            }
            wishes.entry(number).or_default().push((image, index));
        }
        let order = |(&number, wishes): (_, &Vec<_>)| Ok((number, in_order(number, wishes)?));
        let division = wishes.iter().map(order).collect::<Result<Division>>()?;
        Ok(self.teams.add(self.me, division) + wishes.range(..number).count() as i64)
    }

    /// END TEAM follows whatever happens, so an outer error is one that the program cannot survive.
    pub fn change_team(&self, handle: i64) -> Result<Result> {
        let team = self.teams.find(handle)?;
        if !team.is_child_of(self.teams.current()) {
            return Err(Failure::new("CHANGE TEAM needs a team that the current team has formed"));
        }
        self.teams.make_current(team);
        Ok(self.barrier(team))
    }

    pub fn end_team(&self) -> Result {
        let team = self.teams.current();
        let outcome = self.barrier(team);
        self.free_coarrays_of(team, outcome.is_ok());
        self.teams.make_current(team.parent.unwrap_or(team));
        outcome
    }

    pub fn team_to_synchronise(&self, handle: i64) -> Result<&'static Team> {
        let team = self.teams.find(handle)?;
        let current = self.teams.current();
        if team.is_child_of(current) || current.lineage().any(|outer| outer.handle == team.handle) {
            return Ok(team);
        }
        Err(Failure::new(
            "SYNC TEAM needs the current team, an ancestor, or one that it has formed",
        ))
    }
}
