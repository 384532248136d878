//! Giving a symbol another name, or saying why that would change the program.

use crate::{Found, Home, Keys, Place, Point, Project, Survey};
use ferrotran_sema::service::{Constraint, Container, Mention, SymbolKey, Usage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The longest name that the standard allows.
const LONGEST_NAME: usize = 63;

pub struct Renaming {
    /// In the order of the text.
    pub edits: Vec<(Place, String)>,
    /// The lines, from 0, that have the old name where it may mean the same, but cannot be told to.
    pub doubtful_lines: Vec<(Home, u32)>,
}

type Mentions = Vec<Found<Mention<Place>>>;

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.bytes().all(is_name_byte)
}

fn written(mut mentions: Mentions) -> Mentions {
    mentions.retain(|mention| mention.item.usage != Usage::Reached);
    mentions
}

/// One word can name several symbols, as in an include file, and then they change together.
fn changing_together(survey: &Survey, mut keys: Keys, name: &str) -> (Keys, Mentions) {
    let namesakes = written(survey.mentions(&survey.keys(|key| *key.name == *name)));
    loop {
        keys = survey.with_namesakes(keys);
        let own = namesakes.iter().filter(|mention| keys.contains(mention.key()));
        let places: FxHashSet<Place> = own.map(|mention| mention.item.place).collect();
        let there = namesakes.iter().filter(|mention| places.contains(&mention.item.place));
        let known = keys.len();
        keys.extend(there.clone().map(|mention| mention.key().clone()));
        if keys.len() == known {
            return (keys, there.cloned().collect());
        }
    }
}

/// Whether a scope with the first path is, or lies around, one with the second.
fn encloses(outer: &str, inner: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A line without its comment and strings. A sentinel such as `!$omp` starts no comment.
fn code_of(line: &[u8], is_fixed_form: bool) -> Vec<u8> {
    let start = line.trim_ascii_start();
    let is_marked = is_fixed_form && matches!(line.first(), Some(b'c' | b'C' | b'*'))
        || start.starts_with(b"!");
    let line = match is_marked {
        true if start.get(1) == Some(&b'$') => &start[2..],
        true => &[],
        false => line,
    };
    let mut code = Vec::new();
    let mut quote = None;
    for &byte in line {
        match (quote, byte) {
            (None, b'!') => break,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, _) => code.push(byte),
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
        }
    }
    code
}

impl Project {
    /// The name at a point, if it is of a kind that can be changed. An error is a message.
    pub fn name_to_change(&self, file: Home, point: Point) -> Result<(Place, Keys), String> {
        let summary = self.source_for(file).and_then(|source| self.summary(source));
        let summary = summary.ok_or("this file is not part of the project")?;
        let mut mentions = summary.mentions_at(file, point);
        mentions.retain(|mention| mention.usage != Usage::Reached);
        let first = mentions.first().ok_or("there is no name here")?;
        let key = summary.key(first);
        match key.container {
            _ if !is_name(&key.name) => Err(format!("`{}` is not a name", key.name)),
            Container::Intrinsics => Err(format!("`{}` is intrinsic", key.name)),
            Container::Unknown => Err(format!("it is not known what `{}` belongs to", key.name)),
            _ => Ok((first.place, mentions.iter().map(|each| summary.key(each).clone()).collect())),
        }
    }

    /// An error is a message for the user.
    pub fn rename(&self, file: Home, point: Point, new_name: &str) -> Result<Renaming, String> {
        let (_, keys) = self.name_to_change(file, point)?;
        let old_name = keys.iter().next().map(|key| key.name.clone()).unwrap_or_default();
        if !is_name(new_name) || new_name.len() > LONGEST_NAME {
            return Err(format!("`{new_name}` is not a Fortran name"));
        }
        let survey = self.survey();
        let (keys, mentions) = changing_together(&survey, keys, &old_name);
        let lower_case = new_name.to_ascii_lowercase();
        if *old_name != lower_case {
            self.check_declarations(&survey, &keys, &mentions, &lower_case)?;
            self.check_free(&survey, &keys, &mentions, &lower_case)?;
        }
        let mut by_file: BTreeMap<Home, BTreeMap<Place, Option<usize>>> = BTreeMap::new();
        for Found { summary, item } in &mentions {
            if let Some(error) = &summary.syntax_error {
                let place = error.place.unwrap_or(item.place);
                return Err(format!(
                    "{} has an error that may hide a use: {}",
                    self.show(place),
                    error.message
                ));
            }
            by_file
                .entry(item.place.file)
                .or_default()
                .insert(item.place, summary.fixed_line_length);
        }
        let mut renaming = Renaming { edits: Vec::new(), doubtful_lines: Vec::new() };
        for (&file, places) in &by_file {
            let text = self.text(file);
            let lines: Vec<&[u8]> = text.split(|&byte| byte == b'\n').collect();
            self.edit_lines(&lines, places, &old_name, new_name, &mut renaming.edits)?;
            let is_fixed_form = places.values().any(Option::is_some);
            let switched_off = switched_off_lines(&survey, file, &lines, &old_name, is_fixed_form);
            renaming.doubtful_lines.extend(switched_off.into_iter().map(|line| (file, line)));
        }
        if keys.iter().any(|key| matches!(key.container, Container::Type(_))) {
            let unknown =
                survey.keys(|key| key.container == Container::Unknown && key.name == old_name);
            let unknown = survey
                .mentions(&unknown)
                .into_iter()
                .filter(|mention| mention.item.parent.is_some());
            renaming
                .doubtful_lines
                .extend(unknown.map(|it| (it.item.place.file, it.item.place.start.line)));
        }
        Ok(renaming)
    }

    /// As `file:line`.
    pub fn show(&self, place: Place) -> String {
        let path = self.path(place.file);
        format!("{}:{}", path.file_name().unwrap_or_default().display(), place.start.line + 1)
    }

    fn check_declarations(
        &self,
        survey: &Survey,
        keys: &Keys,
        mentions: &Mentions,
        new_name: &str,
    ) -> Result<(), String> {
        let declarations = survey.declarations(keys);
        for key in keys {
            let name = &key.name;
            let mut own = declarations.iter().filter(|declaration| declaration.key() == key);
            let is_ours = match key.container {
                Container::CommonBlocks => true,
                Container::Global if key.home.is_none() => own.any(Found::is_definition),
                _ => key.home.is_some(),
            };
            if !is_ours {
                return Err(format!("`{name}` is defined outside of the project"));
            }
        }
        // With a module missing, a name that seems to be a scope's own may be the module's.
        if let (None, Some(mention)) = (declarations.first(), mentions.first())
            && survey.family(keys.clone()).len() == keys.len()
        {
            return Err(format!("no declaration of `{}` is known", mention.key().name));
        }
        for declaration in &declarations {
            let name = &declaration.key().name;
            let why = match declaration.item.constraint {
                Some(Constraint::NameInC) => "is also its name in C; state that with NAME= first",
                Some(Constraint::ExtendsIntrinsic) => "extends the intrinsic of that name",
                Some(Constraint::ImplicitType) if name[..1] != new_name[..1] => {
                    "has its type from its first letter; declare it first, or keep that letter"
                }
                _ => continue,
            };
            return Err(format!("`{name}` at {} {why}", self.show(declaration.item.place)));
        }
        Ok(())
    }

    /// The new name must not mean something else wherever the old one is seen.
    fn check_free(
        &self,
        survey: &Survey,
        keys: &Keys,
        mentions: &Mentions,
        new_name: &str,
    ) -> Result<(), String> {
        let is_member = |key: &SymbolKey| matches!(key.container, Container::Type(_));
        let is_in_scope = |key: &SymbolKey| {
            matches!(key.container, Container::Scope(_) | Container::Global | Container::Intrinsics)
        };
        let mut units: FxHashMap<Home, FxHashSet<String>> = FxHashMap::default();
        for mention in mentions.iter().filter(|mention| is_in_scope(mention.key())) {
            units.entry(mention.summary.source).or_default().insert(mention.unit().path());
        }
        let objects: Keys = mentions
            .iter()
            .filter_map(|mention| Some(mention.summary.index.key(mention.item.parent?).clone()))
            .collect();
        for other in written(survey.mentions(&survey.keys(|key| *key.name == *new_name))) {
            let key = other.key();
            let is_sibling =
                keys.iter().any(|own| (own.home, &own.container) == (key.home, &key.container));
            // An inherited member has another container, but is selected from the same objects.
            let parent = other.item.parent.map(|parent| other.summary.index.key(parent));
            let is_relative =
                is_member(key) && parent.is_some_and(|parent| objects.contains(parent));
            let unit = other.unit().path();
            let is_local =
                matches!(&key.container, Container::Scope(scope) if encloses(&unit, scope));
            let meets = |own: &String| encloses(&unit, own) || encloses(own, &unit) && !is_local;
            let is_seen = is_in_scope(key)
                && units.get(&other.summary.source).is_some_and(|own| own.iter().any(meets));
            if is_sibling || is_relative || is_seen {
                return Err(format!(
                    "`{new_name}` already has a meaning at {}",
                    self.show(other.item.place)
                ));
            }
        }
        Ok(())
    }

    /// Each place comes with the last column of fixed form, if that applies.
    fn edit_lines(
        &self,
        lines: &[&[u8]],
        places: &BTreeMap<Place, Option<usize>>,
        old_name: &str,
        new_name: &str,
        edits: &mut Vec<(Place, String)>,
    ) -> Result<(), String> {
        let mut growth: FxHashMap<u32, usize> = FxHashMap::default();
        for (&place, &limit) in places {
            let line =
                lines.get(place.start.line as usize).copied().unwrap_or_default().trim_ascii_end();
            let text = line
                .get(place.start.column as usize..place.end.column as usize)
                .unwrap_or_default();
            let letters =
                text.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase);
            if place.start.line != place.end.line || !letters.eq(old_name.bytes()) {
                let place = self.show(place);
                return Err(format!(
                    "at {place}, `{old_name}` comes from a macro or is split between lines"
                ));
            }
            let mut replacement = new_name.to_string();
            if let Some(limit) = limit {
                let grown = growth.entry(place.start.line).or_default();
                *grown += new_name.len().saturating_sub(text.len());
                if *grown > 0
                    && line.len() + *grown > limit
                    && !ends_in_comment(line, limit.saturating_sub(*grown))
                {
                    return Err(format!("{} would run past column {limit}", self.show(place)));
                } else if line.len() > limit {
                    // What stands past the last column must stay there.
                    replacement = format!("{new_name:width$}", width = text.len());
                }
            }
            edits.push((place, replacement));
        }
        Ok(())
    }
}

/// Whether a comment has started within the first `columns` of a line.
fn ends_in_comment(line: &[u8], columns: usize) -> bool {
    let mut quote = None;
    for &byte in line.iter().take(columns).skip(6) {
        match (quote, byte) {
            (None, b'!') => return true,
            (None, b'\'' | b'"') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    false
}

/// Those that have the name in their code, and in which the compiler has seen no name at all.
fn switched_off_lines(
    survey: &Survey,
    file: Home,
    lines: &[&[u8]],
    name: &str,
    is_fixed_form: bool,
) -> Vec<u32> {
    let has_name = |line: &[u8]| {
        let code = code_of(line, is_fixed_form);
        code.split(|&byte| !is_name_byte(byte))
            .any(|word| word.eq_ignore_ascii_case(name.as_bytes()))
    };
    let mut suspects: FxHashSet<u32> =
        (0..).zip(lines).filter(|(_, line)| has_name(line)).map(|(at, _)| at).collect();
    for mention in survey.summaries.iter().flat_map(|summary| &summary.index.mentions) {
        if mention.place.file == file {
            suspects.remove(&mention.place.start.line);
        }
    }
    let mut lines = Vec::from_iter(suspects);
    lines.sort_unstable();
    lines
}
