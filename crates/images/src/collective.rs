//! What all the images of a team do together: barriers, broadcasts and reductions.
//!
//! Each message has a header, which says how much follows and whether its sender has heard of an
//! image that has stopped. An image that hears of one goes through the same steps without data, so
//! that all learn of it and none waits for ever.

use crate::team::Team;
use crate::{Failure, Image, Result, World};

/// In place of a length.
const BARRIER: u64 = u64::MAX;

/// The state of one image's part in a collective. All zeros is how it starts.
#[derive(Default)]
#[repr(C)]
pub struct Progress {
    /// How many steps up the tree are done.
    level: u64,
    /// One more than an image that has stopped, or zero.
    stopped: u64,
}

impl Progress {
    fn outcome(&self) -> Result {
        self.stopped.checked_sub(1).map_or(Ok(()), |image| Err(Failure::stopped(image as Image)))
    }
}

/// A team as a binomial tree, whose nodes count from its root.
#[derive(Clone, Copy)]
struct Tree<'t> {
    team: &'t Team,
    root: usize,
    node: usize,
}

impl<'t> Tree<'t> {
    fn new(team: &'t Team, root: usize) -> Tree<'t> {
        let size = team.members.len();
        Tree { team, root, node: (team.position + size - root) % size }
    }

    fn image(self, node: usize) -> Image {
        self.team.members[(node + self.root) % self.team.members.len()]
    }

    /// The nodes from this one on that are below it, with itself.
    fn width(self) -> usize {
        let all = self.team.members.len() - self.node;
        if self.node == 0 { all } else { all.min(1 << self.node.trailing_zeros()) }
    }

    fn parent(self) -> Option<Image> {
        (self.node != 0).then(|| self.image(self.node & (self.node - 1)))
    }

    /// The child at each level has twice as many below it as the one before.
    fn child(self, level: u64) -> Option<Tree<'t>> {
        (1 << level < self.width()).then(|| Tree { node: self.node + (1 << level), ..self })
    }

    fn holds(self, node: usize) -> bool {
        (self.node..self.node + self.width()).contains(&node)
    }
}

impl World {
    fn tell(&self, to: Image, progress: &Progress, length: u64, data: &[u8]) {
        let header = [length, progress.stopped];
        let header: &[u8] = bytemuck::cast_slice(&header);
        match data.len() {
            _ if progress.stopped != 0 => self.transport.send(to, header),
            0 => self.transport.send(to, header),
            1..4096 => self.transport.send(to, &[header, data].concat()),
            _ => [header, data].into_iter().for_each(|part| self.transport.send(to, part)),
        }
    }

    fn hear(&self, from: Image, progress: &mut Progress, length: u64, data: &mut [u8]) -> Result {
        let mut header = [0u64; 2];
        if !self.transport.receive(from, bytemuck::cast_slice_mut(&mut header)) {
            progress.stopped = from as u64 + 1;
            return Ok(());
        }
        let [their_length, stopped] = header;
        if their_length != length {
            let describe = |length| match length {
                BARRIER => "synchronising".to_owned(),
                bytes => format!("in a collective operation on {bytes} bytes"),
            };
            return Err(Failure::new(format!(
                "Image {} is {}, but image {} is {}",
                self.me + 1,
                describe(length),
                from + 1,
                describe(their_length)
            )));
        } else if stopped != 0 {
            progress.stopped = stopped;
        } else if !data.is_empty() {
            self.transport.receive(from, data);
        }
        Ok(())
    }

    /// In each round an image tells one that is twice as far away, so that all hear of all.
    pub fn barrier(&self, team: &Team) -> Result {
        self.between_segments(|| {
            let size = team.members.len();
            let mut progress = Progress::default();
            let mut distance = 1;
            while distance < size {
                let next = team.members[(team.position + distance) % size];
                let previous = team.members[(team.position + size - distance) % size];
                self.tell(next, &progress, BARRIER, &[]);
                self.hear(previous, &mut progress, BARRIER, &mut [])?;
                distance *= 2;
            }
            progress.outcome()
        })
    }

    /// `source` is a position in the team.
    pub fn broadcast(&self, team: &Team, data: &mut [u8], source: usize) -> Result {
        self.between_segments(|| {
            let tree = Tree::new(team, source);
            let length = data.len() as u64;
            let mut progress = Progress::default();
            for child in (0..).map_while(|level| tree.child(level)) {
                self.hear(tree.image(child.node), &mut progress, length, &mut [])?;
            }
            if let Some(parent) = tree.parent() {
                self.tell(parent, &progress, length, &[]);
            }
            self.hand_down(tree, &mut progress, data, None)
        })
    }

    /// Passes the root's data to all nodes, or only on the way to one.
    fn hand_down(
        &self,
        tree: Tree,
        progress: &mut Progress,
        data: &mut [u8],
        only: Option<usize>,
    ) -> Result {
        let length = data.len();
        let wanted_by =
            |tree: Tree| if only.is_none_or(|only| tree.holds(only)) { length } else { 0 };
        if let Some(parent) = tree.parent() {
            self.hear(parent, progress, length as u64, &mut data[..wanted_by(tree)])?;
        }
        let levels = tree.width().next_power_of_two().ilog2().into();
        for child in (0..levels).rev().filter_map(|level| tree.child(level)) {
            self.tell(tree.image(child.node), progress, length as u64, &data[..wanted_by(child)]);
        }
        progress.outcome()
    }

    /// True if `other` now holds the result for the images just after those that `data` stands for.
    pub fn reduce_step(
        &self,
        team: &Team,
        progress: &mut Progress,
        data: &[u8],
        other: &mut [u8],
    ) -> Result<bool> {
        let tree = Tree::new(team, 0);
        self.end_segment()?;
        while let Some(child) = tree.child(progress.level) {
            progress.level += 1;
            self.hear(tree.image(child.node), progress, data.len() as u64, other)?;
            if progress.stopped == 0 {
                return Ok(true);
            }
        }
        if let Some(parent) = tree.parent() {
            self.tell(parent, progress, data.len() as u64, data);
        }
        Ok(false)
    }

    /// `only` is the position in the team that wants the result, unless all do.
    pub fn finish_reduction(
        &self,
        team: &Team,
        progress: &mut Progress,
        data: &mut [u8],
        only: Option<usize>,
    ) -> Result {
        self.between_segments(|| self.hand_down(Tree::new(team, 0), progress, data, only))
    }

    /// Replaces each number with the largest that any image has in its place.
    pub fn largest(&self, team: &Team, numbers: &mut [i64]) -> Result {
        let mut progress = Progress::default();
        let mut others = vec![0i64; numbers.len()];
        while self.reduce_step(
            team,
            &mut progress,
            bytemuck::cast_slice(numbers),
            bytemuck::cast_slice_mut(&mut others),
        )? {
            numbers.iter_mut().zip(&others).for_each(|(own, &other)| *own = other.max(*own));
        }
        self.finish_reduction(team, &mut progress, bytemuck::cast_slice_mut(numbers), None)
    }
}
