//! OpenMP's `target` directives.

use super::compute::{Clauses, Implicit, Use};
use super::construct;
use super::mappers::mapper_name;
use super::tasks::Unshared;
use super::within_target::combinable;
use crate::openmp::clauses::{all, argument, find, keyword};
use crate::prelude::*;
use crate::program::offload::{Kind, Map, Place, Style};
use crate::program::openmp;
use crate::stmt::ConstructKind;
use ast::{Clause, ClauseKind, Leaf, Model};
use ferrotran_abi::offload::MapFlags;

/// A clause's iterators and its items.
type Iterated = (Vec<LoopControl>, Vec<Map>);

const MAP_TYPES: [(&str, MapFlags); 6] = [
    ("to", MapFlags::TO),
    ("from", MapFlags::FROM),
    ("tofrom", MapFlags::TO.union(MapFlags::FROM)),
    ("alloc", MapFlags::empty()),
    ("release", MapFlags::empty()),
    ("delete", MapFlags::DELETE),
];

/// The map types that a directive takes, the default first.
fn map_types(leaf: Leaf) -> &'static [&'static str] {
    match leaf {
        Leaf::TargetEnterData => &["to", "alloc", "tofrom"],
        Leaf::TargetExitData => &["from", "release", "delete", "tofrom"],
        _ => &["tofrom", "to", "from", "alloc"],
    }
}

fn type_flags(name: &str) -> Option<MapFlags> {
    MAP_TYPES.iter().find(|&&(word, _)| word == name).map(|&(_, flags)| flags)
}

impl<'a> Analyser<'a> {
    pub(super) fn target(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let leaf = directive.leaves[0];
        let span = directive.span;
        let head = self.check_clauses(directive).and_then(|()| {
            Ok((
                self.target_place(directive)?,
                self.target_maps(directive)?,
                self.dependences(directive)?,
                self.iterated_maps(directive)?,
            ))
        });
        let Ok((mut place, maps, dependences, iterated)) = head else {
            // The statements may have errors of their own to report.
            match leaf {
                Leaf::Target => {
                    self.in_compute(Model::OpenMp, leaf, |this| this.block(&directive.body))
                }
                _ => self.block(&directive.body),
            };
            return Err(Reported);
        };
        // `nowait` allows the directive to run at once, so it does where a queue cannot serve.
        let is_deferred = find(directive, ClauseKind::Nowait).is_some()
            && iterated.is_empty()
            && dependences
                .iter()
                .all(|dependence| dependence.kind != openmp::DependenceKind::AllMemory);
        if is_deferred {
            place.deferred = Some(dependences.clone());
        }
        let outer_place = place.clone();
        let outer_maps = maps.clone();
        let mut kind = match leaf {
            Leaf::Target => self.target_region(directive, place, maps)?,
            _ if directive
                .clauses
                .iter()
                .all(|clause| self.map_flags(leaf, clause).is_ok_and(|flags| flags.is_none())) =>
            {
                bail!(self, span, "`{}` needs a clause that names data", leaf.name())
            }
            Leaf::TargetData => construct(
                Kind::Data(maps),
                place,
                self.governed(directive, ConstructKind::Structured)?,
            ),
            Leaf::TargetEnterData => construct(Kind::Enter(maps), place, Vec::new()),
            Leaf::TargetExitData => construct(Kind::Exit(maps), place, Vec::new()),
            _ => construct(Kind::Update(maps), place, Vec::new()),
        };
        if !iterated.is_empty() {
            kind = self.with_iterated(kind, directive, (outer_place, outer_maps), &iterated);
        }
        if dependences.is_empty() {
            return Ok(kind);
        }
        let wait = openmp::Construct {
            kind: openmp::Kind::Taskwait { dependences },
            data: Default::default(),
            body: Vec::new(),
        };
        let mut body = vec![Stmt { kind: StmtKind::OpenMp(Box::new(wait)), span }];
        // Outside a team the host's tasks are complete, and queues keep the other dependences.
        if is_deferred {
            body = super::wrap(Kind::InTeam, body, span);
        }
        body.push(Stmt { kind, span });
        Ok(super::plain(body))
    }

    fn target_place(&mut self, directive: &'a ast::Directive) -> Res<Place> {
        if let Some(clause) =
            find(directive, ClauseKind::Device).filter(|clause| keyword(clause) == "ancestor")
        {
            return Err(self.unsupported(clause.span, "reverse offload is"));
        }
        let device = argument(directive, ClauseKind::Device)
            .map(|number| self.scalar_integer(number, "a device number"));
        Ok(Place {
            device: device.transpose()?,
            condition: self.condition_of(directive, directive.leaves[0])?,
            ..Place::default()
        })
    }

    pub(super) fn map_flags(&self, leaf: Leaf, clause: &Clause) -> Res<Option<MapFlags>> {
        let words = || clause.modifiers.iter().map(|modifier| modifier.name.text.as_str());
        let direction = match clause.kind {
            ClauseKind::To => MapFlags::TO,
            ClauseKind::From => MapFlags::FROM,
            ClauseKind::UseDeviceAddr | ClauseKind::UseDevicePtr => MapFlags::LOOKUP,
            ClauseKind::InReduction => MapFlags::TO | MapFlags::FROM | MapFlags::ALWAYS,
            ClauseKind::Map => {
                let name =
                    words().find(|word| type_flags(word).is_some()).unwrap_or(map_types(leaf)[0]);
                if !map_types(leaf).contains(&name) {
                    bail!(self, clause.span, "`{}` cannot map with `{name}`", leaf.name());
                }
                type_flags(name).unwrap_or(MapFlags::empty())
            }
            _ => return Ok(None),
        };
        let flag = |word, flag| {
            if words().any(|written| written == word) { flag } else { MapFlags::empty() }
        };
        Ok(Some(
            MapFlags::OPENMP
                | direction
                | flag("always", MapFlags::ALWAYS)
                | flag("present", MapFlags::PRESENT),
        ))
    }

    fn target_maps(&mut self, directive: &'a ast::Directive) -> Res<Vec<Map>> {
        let leaf = directive.leaves[0];
        let lists = self.each(&directive.clauses, |this, clause| {
            let Some(flags) = this.map_flags(leaf, clause)? else { return Ok(Vec::new()) };
            if clause.modifier("iterator").is_some() {
                return Ok(Vec::new());
            } else if clause.kind == ClauseKind::InReduction {
                return Err(this.unsupported(clause.span, "`in_reduction` on `target` is"));
            }
            let mut maps = this.clause_maps(clause, flags)?;
            if clause.kind == ClauseKind::UseDevicePtr {
                this.note_c_pointers(&mut maps);
            }
            Ok(maps)
        });
        let mut maps = lists?.concat();
        match leaf {
            Leaf::TargetUpdate => {}
            Leaf::TargetExitData => self.add_parents(&mut maps, MapFlags::OPENMP),
            _ => self.add_parents(&mut maps, MapFlags::OPENMP | MapFlags::TO),
        }
        if leaf != Leaf::Target {
            self.separate_components(&mut maps);
        }
        Ok(maps)
    }

    /// The clauses that have an `iterator`.
    fn iterated_maps(&mut self, directive: &'a ast::Directive) -> Res<Vec<Iterated>> {
        let clauses = directive.clauses.iter().filter(|clause| clause.kind != ClauseKind::Depend);
        self.each(clauses.filter(|clause| clause.modifier("iterator").is_some()), |this, clause| {
            let flags = this.map_flags(directive.leaves[0], clause)?.ok_or(Reported)?;
            this.in_construct_scope(|this| {
                Ok((this.iterators(clause)?, this.clause_maps(clause, flags)?))
            })
        })
    }

    /// Iterated items are mapped in loops, once the other items are there to hold them.
    fn with_iterated(
        &mut self,
        kind: StmtKind,
        directive: &ast::Directive,
        (place, mut maps): (Place, Vec<Map>),
        iterated: &[Iterated],
    ) -> StmtKind {
        let leaf = directive.leaves[0];
        let span = directive.span;
        let mut loops = |action: fn(Vec<Map>) -> Kind| {
            let nest = |(controls, maps): &Iterated| {
                let kind = construct(action(maps.clone()), place.clone(), Vec::new());
                controls.iter().cloned().fold(Stmt { kind, span }, |inner, control| {
                    self.counted_loop(control, vec![inner], span)
                })
            };
            iterated.iter().map(nest).collect::<Vec<_>>()
        };
        let (before, after) = match leaf {
            Leaf::TargetEnterData => (Vec::new(), loops(Kind::Enter)),
            Leaf::TargetExitData => (loops(Kind::Exit), Vec::new()),
            Leaf::TargetUpdate => (Vec::new(), loops(Kind::Update)),
            _ => (loops(Kind::Enter), loops(Kind::Exit)),
        };
        let body = before.into_iter().chain([Stmt { kind, span }]).chain(after).collect();
        if !matches!(leaf, Leaf::Target | Leaf::TargetData) {
            return super::plain(body);
        }
        for map in iterated.iter().flat_map(|(_, maps)| maps) {
            if let ExprKind::Component { .. } = map.whole().kind
                && let Some(root) = map.item.root_variable()
                && !maps.iter().any(|map| map.is_of(root))
            {
                maps.push(self.map_of(
                    self.variable_expr(root, span),
                    MapFlags::OPENMP | MapFlags::TO | MapFlags::FROM,
                ));
            }
        }
        construct(Kind::Data(maps), place, body)
    }

    fn clause_maps(&mut self, clause: &'a Clause, flags: MapFlags) -> Res<Vec<Map>> {
        let maps = self.maps(clause, flags)?;
        if flags.contains(MapFlags::LOOKUP) {
            return Ok(maps);
        }
        Ok(self.each(maps, |this, map| this.apply_mapper(map, mapper_name(clause), 0))?.concat())
    }

    fn target_region(
        &mut self,
        directive: &'a ast::Directive,
        place: Place,
        maps: Vec<Map>,
    ) -> Res<StmtKind> {
        use ClauseKind::*;
        let outer = self.program.variables.len();

        let mapped = maps.iter().filter_map(|map| map.item.root_variable()).collect();
        self.offload.unshared = Unshared::of_target(mapped, outer);
        let directives = combinable(directive);
        self.offload.combinable = directives.iter().map(|inner| inner.span).collect();
        let (_, body) = self.in_compute(Model::OpenMp, Leaf::Target, |this| {
            this.apart_from_open_directives(|this| {
                this.in_construct(&None, ConstructKind::Structured, |this| {
                    this.nest_of_leaves(directive)
                })
            })
        });
        let body = body?;
        let sizes = self.target_sizes(directive, &body)?;
        let has_teams = directives.iter().any(|inner| inner.leaves.contains(&Leaf::Teams));
        let style = if has_teams { Style::Teams } else { Style::Target };
        let mut listed = |kinds: &[ClauseKind]| {
            let clauses = directive.clauses.iter().filter(|clause| kinds.contains(&clause.kind));
            self.each(clauses, |this, clause| this.whole_items(clause)).map(|lists| lists.concat())
        };
        let mut first = listed(&[Firstprivate])?;
        let device_addresses = listed(&[IsDevicePtr, HasDeviceAddr])?;
        let returned = listed(&[Reduction, Lastprivate, Linear])?;
        first.retain(|id| !returned.contains(id) && !maps.iter().any(|map| map.is_of(*id)));
        let clauses = Clauses { place, maps, first, device_addresses, style, sizes };
        self.compute(clauses, (body, outer), directive.span, |this, usage| {
            match returned.contains(&usage.variable) {
                true => Ok(Implicit::Map(MapFlags::OPENMP | MapFlags::TO | MapFlags::FROM)),
                false => this.target_rule(usage, directive),
            }
        })
    }

    fn target_rule(&self, usage: Use, directive: &ast::Directive) -> Res<Implicit> {
        let Variable { name, object, .. } = &self.program.variables[usage.variable];
        let category = match object.indirection {
            Indirection::Allocatable => "allocatable",
            Indirection::Pointer => "pointer",
            Indirection::Direct if object.is_plain_scalar() => "scalar",
            Indirection::Direct => "aggregate",
        };
        let covers = |clause: &&Clause| {
            clause
                .modifiers
                .get(1)
                .is_none_or(|modifier| [category, "all"].contains(&&*modifier.name.text))
        };
        let behaviour = all(directive, ClauseKind::Defaultmap)
            .find(covers)
            .and_then(|clause| clause.modifiers.first());
        Ok(match behaviour.map_or("default", |modifier| &modifier.name.text) {
            _ if self.variable_facts[usage.variable].on_device => {
                Implicit::Map(MapFlags::OPENMP | MapFlags::TO | MapFlags::FROM)
            }
            "none" if usage.is_index => Implicit::Firstprivate,
            "none" => {
                bail!(
                    self,
                    usage.span,
                    "`{name}` is in no clause, and `defaultmap(none)` is in force"
                )
            }
            "firstprivate" => Implicit::Firstprivate,
            "default" if category == "scalar" => Implicit::Firstprivate,
            "present" => Implicit::Map(MapFlags::OPENMP | MapFlags::PRESENT),
            other => Implicit::Map(
                MapFlags::OPENMP | type_flags(other).unwrap_or(MapFlags::TO | MapFlags::FROM),
            ),
        })
    }
}
