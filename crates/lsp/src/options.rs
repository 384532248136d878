//! The options that build systems and installed libraries give. No command of a project is run.

use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The options whose value is a path, which may be relative to the folder of the command.
const PATH_OPTIONS: [&str; 5] = ["-I", "-J", "-isystem", "-module", "@"];

/// The options with a value that differs from file to file, and means nothing to the front end.
const OUTPUT_OPTIONS: [&str; 4] = ["-o", "-MF", "-MT", "-MQ"];

/// Each program prints the flags that its library's modules need.
const WRAPPERS: [[&str; 2]; 3] =
    [["mpif90", "-show"], ["nf-config", "--fflags"], ["h5fc", "-show"]];

#[derive(Deserialize)]
struct CompileCommand {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

fn include_option(folder: &Path) -> String {
    format!("-I{}", folder.display())
}

/// Each file of a `compile_commands.json` with its options. An error is a message for the user.
pub(crate) fn of_compile_commands(path: &Path) -> Result<Vec<(PathBuf, Vec<String>)>, String> {
    let text = std::fs::read(path).map_err(|error| error.to_string())?;
    let commands: Vec<CompileCommand> =
        serde_json::from_slice(&text).map_err(|error| error.to_string())?;
    let entry = |CompileCommand { directory, file, arguments, command }| {
        let directory = path.with_file_name("").join(directory);
        let words = arguments.or_else(|| shlex::split(&command?)).unwrap_or_default();
        let file = directory.join(file);
        (file.canonicalize().unwrap_or(file), options_of_command(words, &directory))
    };
    Ok(commands.into_iter().map(entry).collect())
}

fn options_of_command(words: Vec<String>, directory: &Path) -> Vec<String> {
    let mut options = Vec::new();
    let mut words = words.into_iter().skip(1);
    while let Some(word) = words.next() {
        let with_path =
            PATH_OPTIONS.iter().find_map(|&option| Some((option, word.strip_prefix(option)?)));
        if let Some((option, value)) = with_path {
            let value =
                if value.is_empty() { words.next().unwrap_or_default() } else { value.into() };
            let option = if option == "@" { option } else { "-I" };
            options.push(format!("{option}{}", directory.join(value).display()));
        } else if OUTPUT_OPTIONS.contains(&&*word) {
            words.next();
        } else if matches!(&*word, "-D" | "-U" | "-x") {
            options.push(word + &words.next().unwrap_or_default());
        } else if word.starts_with('-') && word != "-fpreprocessed" {
            // That one is for a copy that the build has preprocessed.
            options.push(word);
        }
    }
    options.push(include_option(directory));
    options
}

/// What an `fpm.toml` says.
#[derive(Default)]
pub(crate) struct Package {
    pub options: Vec<String>,
    /// The folders of the packages that it names by their paths.
    pub dependencies: Vec<PathBuf>,
}

/// A string, or those of an array.
fn strings(value: Option<&toml::Value>) -> Vec<&str> {
    match value {
        Some(toml::Value::Array(values)) => values.iter().filter_map(toml::Value::as_str).collect(),
        value => value.and_then(toml::Value::as_str).into_iter().collect(),
    }
}

/// An error is a message for the user.
pub(crate) fn of_manifest(path: &Path) -> Result<Package, String> {
    let text = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    let manifest: toml::Value =
        toml::from_str(&text).map_err(|error| error.message().to_string())?;
    let get = |keys: &[&str]| keys.iter().try_fold(&manifest, |table, key| table.get(key));
    let mut package = Package::default();
    let options = &mut package.options;

    let mut includes = strings(get(&["library", "include-dir"]));
    if includes.is_empty() {
        includes.push("include");
    }
    options.extend(includes.into_iter().map(|folder| include_option(&path.with_file_name(folder))));
    if get(&["preprocess", "cpp"]).is_some() {
        let version = strings(get(&["version"])).concat();
        let macros = strings(get(&["preprocess", "cpp", "macros"])).into_iter();
        options.push("-cpp".into());
        options.extend(macros.map(|text| format!("-D{}", text.replace("{version}", &version))));
    }
    if get(&["fortran", "implicit-typing"]).and_then(toml::Value::as_bool) != Some(true) {
        options.push("-fimplicit-none".into());
    }
    match strings(get(&["fortran", "source-form"]))[..] {
        ["default"] => {}
        ["fixed"] => options.push("-ffixed-form".into()),
        _ => options.push("-ffree-form".into()),
    }
    if get(&["dependencies", "openmp"]).is_some() {
        options.push("-fopenmp".into());
    }
    let tables = ["dependencies", "dev-dependencies"]
        .map(|table| get(&[table]).and_then(toml::Value::as_table));
    for dependency in tables.into_iter().flatten().flat_map(toml::Table::values) {
        let folder =
            strings(dependency.get("path")).into_iter().map(|folder| path.with_file_name(folder));
        package.dependencies.extend(folder.filter_map(|folder| folder.canonicalize().ok()));
    }
    Ok(package)
}

/// The folders in which installed libraries keep their module files.
pub(crate) fn installed_module_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for [program, option] in WRAPPERS {
        let mut command = Command::new(program);
        command.arg(option).current_dir(std::env::temp_dir()).stdin(Stdio::null());
        let Ok(output) = command.output() else { continue };
        let words = shlex::split(&String::from_utf8_lossy(&output.stdout)).unwrap_or_default();
        folders.extend(words.iter().filter_map(|word| word.strip_prefix("-I")).map(PathBuf::from));
    }
    folders.extend(["/usr/local/include", "/usr/include"].map(PathBuf::from));
    folders
}
