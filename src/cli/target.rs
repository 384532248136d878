//! The options that name the host and its processor.

use super::table::{Parsed, choose};
use super::{Invocation, suggestion};
use ferrotran_abi::target::{Category, HOSTS, Host, Processor};
use ferrotran_llvm::CodeModel;
use std::ffi::OsString;

/// The host that the last valid `--target` names. The meaning of other options depends on it,
/// wherever they stand.
pub fn named_among(words: &[OsString]) -> Option<&'static Host> {
    let named = |(position, word): (usize, &OsString)| match word.to_str()? {
        "--target" | "-target" => Host::of_triple(words.get(position + 1)?.to_str()?),
        word => Host::of_triple(word.strip_prefix("--target=")?),
    };
    words.iter().enumerate().rev().find_map(named)
}

pub fn check_triple(_: &mut Invocation, triple: &str) -> Parsed {
    let known = || HOSTS.map(Host::gnu_triple).join(" or ");
    Host::of_triple(triple).map(drop).ok_or_else(|| format!("expected {}", known()))
}

pub fn processor(host: &'static Host, name: &str) -> Parsed<String> {
    let architecture = host.architecture;
    if name == "native" && !host.is_native() {
        Err(format!("this machine is not {architecture}; name the processor that the code is for"))
    } else if name == "native" || host.processor(name).is_some() {
        Ok(name.into())
    } else if let Some(other) = HOSTS.into_iter().find(|other| other.processor(name).is_some()) {
        Err(format!("that is for {}, and the target is {architecture}", other.architecture))
    } else if host.processor(without_extensions(name)).is_some() {
        Err("one of its extensions is unknown, or cannot be left out".into())
    } else {
        let known = host.processor_names().into_iter().chain(["native"]);
        Err(format!("unknown processor{}", suggestion(name, known)))
    }
}

fn without_extensions(name: &str) -> &str {
    name.split('+').next().unwrap_or_default()
}

pub fn tune(it: &mut Invocation, name: &str) -> Parsed {
    it.tune = Some(match it.host.is_generic_tuning(name) {
        true => Processor::GENERIC.into(),
        false => processor(it.host, name)?,
    });
    Ok(())
}

pub fn cpu(it: &mut Invocation, name: &str) -> Parsed {
    if !it.host.cpu_option_chooses_instructions() {
        return tune(it, name);
    }
    it.cpu = Some(processor(it.host, name)?);
    it.c_flags.push(format!("-mcpu={name}").into());
    Ok(())
}

pub fn feature(it: &mut Invocation, word: &str) -> Parsed {
    let unknown = || format!("unknown machine option for {}", it.host.architecture);
    it.features.extend(it.host.features_of_option(word).ok_or_else(unknown)?);
    Ok(())
}

pub fn code_model(it: &mut Invocation, word: &str) -> Parsed {
    use CodeModel::{Absolute, Large, Medium, Small};
    let [medium, large] =
        if it.host.has_far_data_in_any_code { [Medium, Large] } else { [Absolute; 2] };
    it.code_model = choose(word, &[("small", Small), ("medium", medium), ("large", large)])?;
    // There `cc` has no medium model, and C's own data seldom needs another.
    it.c_flags.extend((it.code_model != Absolute).then(|| format!("-mcmodel={word}").into()));
    Ok(())
}

/// One of the host's kinds of real, other than `except`.
pub fn real_kind(it: &Invocation, word: &str, except: u8) -> Parsed<u8> {
    let kinds = it.host.kinds(Category::Real).filter(|&kind| kind > 2 && kind != except);
    let kinds = Vec::from_iter(kinds.map(|kind| (kind.to_string(), kind)));
    choose(word, &Vec::from_iter(kinds.iter().map(|(name, kind)| (name.as_str(), *kind))))
}

/// Once all options are read. `-march=` and `-mtune=` each go before their half of `-mcpu=`.
pub fn apply(it: &mut Invocation) -> Parsed {
    if let Some(cpu) = it.cpu.take() {
        it.tune.get_or_insert_with(|| cpu.clone());
        it.processor.get_or_insert(cpu);
    }
    if it.code_model == CodeModel::Absolute && it.position_independent {
        let architecture = it.host.architecture;
        return Err(format!("on {architecture}, `-fPIC` and `-shared` need `-mcmodel=small`"));
    }
    Ok(())
}
