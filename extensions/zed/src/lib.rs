//! Starts `threadhost lsp` as a language server. The conversation itself goes through `threadhost acp`,
//! which Zed takes from its settings: an extension may not name an agent that is on PATH.

use zed_extension_api::settings::{CommandSettings, LspSettings};
use zed_extension_api::{self as zed, Command, EnvVars, LanguageServerId, Result, Worktree};

const PROGRAM: &str = "threadhost";
const MISSING: &str = "threadhost is not on PATH. Run `threadhost setup zed --install` in a terminal, \
    or set `lsp.threadhost.binary.path` in Zed's settings.";

struct Threadhost;

impl zed::Extension for Threadhost {
    fn new() -> Self {
        Self
    }

    fn language_server_command(
        &mut self,
        server: &LanguageServerId,
        worktree: &Worktree,
    ) -> Result<Command> {
        let settings = LspSettings::for_worktree(server.as_ref(), worktree)?;
        // Agents inherit this environment, so it has to be the project shell's, with its keys and PATH.
        command(
            settings.binary,
            worktree.which(PROGRAM),
            worktree.shell_env(),
        )
    }
}

/// Each part of the user's `binary` setting wins over what was found.
fn command(
    binary: Option<CommandSettings>,
    on_path: Option<String>,
    mut env: EnvVars,
) -> Result<Command> {
    let (path, arguments, extra_env) = binary
        .map(|binary| (binary.path, binary.arguments, binary.env))
        .unwrap_or_default();
    env.extend(extra_env.unwrap_or_default());
    Ok(Command {
        command: path.or(on_path).ok_or(MISSING)?,
        args: arguments.unwrap_or_else(|| vec!["lsp".into()]),
        env,
    })
}

zed::register_extension!(Threadhost);

#[cfg(test)]
mod tests {
    use super::*;

    fn pair(name: &str, value: &str) -> (String, String) {
        (name.into(), value.into())
    }

    #[test]
    fn runs_the_program_on_path_with_the_shells_environment() {
        let found = command(None, Some("/bin/threadhost".into()), vec![pair("A", "1")]).unwrap();
        assert_eq!(found.command, "/bin/threadhost");
        assert_eq!(found.args, ["lsp"]);
        assert_eq!(found.env, [pair("A", "1")]);
    }

    #[test]
    fn settings_win() {
        let binary = CommandSettings {
            path: Some("ssh".into()),
            arguments: Some(vec!["box".into(), "threadhost".into(), "lsp".into()]),
            env: Some([pair("A", "2")].into()),
        };
        let on_path = Some("/bin/threadhost".into());
        let found = command(Some(binary), on_path, vec![pair("A", "1")]).unwrap();
        assert_eq!(found.command, "ssh");
        assert_eq!(found.args, ["box", "threadhost", "lsp"]);
        assert_eq!(found.env.last(), Some(&pair("A", "2")));
    }

    #[test]
    fn a_missing_program_is_explained() {
        let error = command(None, None, vec![]).unwrap_err();
        assert!(error.contains("lsp.threadhost.binary.path"));
    }
}
