//! The transcript's own words, in each language.

use crate::check::session::{Note, Permission};
use crate::check::view::{Block, State, View};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    #[default]
    En,
    Ja,
}

impl Language {
    fn pick<T>(self, english: T, japanese: T) -> T {
        match self {
            Language::En => english,
            Language::Ja => japanese,
        }
    }

    /// The one line that stands for thinking, or heads its foldout.
    pub fn thinking(self, block: &Block, streaming: bool) -> String {
        if block.redacted {
            return self.pick("Some thinking was redacted for safety.", "一部の思考は安全のため非表示です。").into();
        }
        let word =
            if streaming { self.pick("Thinking…", "思考中…") } else { self.pick("Thought", "思考済み") };
        match block.tokens {
            0 => word.into(),
            count => format!("{word} ({count}{})", self.pick(" tokens", "トークン")),
        }
    }

    pub fn permission(self, permission: Permission) -> &'static str {
        match permission {
            Permission::Asked => self.pick("Permission asked", "許可を確認"),
            Permission::Allowed => self.pick("Permission asked: allowed", "許可を確認: 許可"),
            Permission::Denied => self.pick("Permission asked: denied", "許可を確認: 拒否"),
            Permission::Cancelled => self.pick("Permission asked: cancelled", "許可を確認: 取り消し"),
        }
    }

    pub fn unfinished(self) -> &'static str {
        self.pick("(unfinished)", "(未完了)")
    }

    pub fn earlier_call(self) -> &'static str {
        self.pick("(an earlier tool call)", "(以前のツール呼び出し)")
    }

    /// A note's whole sentence, with its particulars.
    pub fn note(self, note: Note, text: &str) -> String {
        let label = match note {
            Note::Info => return text.into(),
            Note::CompactingStarted => self.pick("Compacting context…", "コンテキスト圧縮中…"),
            Note::CompactingFinished => self.pick("Compacting finished", "コンテキスト圧縮完了"),
            Note::CompactingFailed => self.pick("Compacting failed", "コンテキスト圧縮失敗"),
            Note::CompactingStopped => self.pick("Compacting stopped", "コンテキスト圧縮停止"),
            Note::Compacted => self.pick("Conversation compacted", "会話を圧縮しました"),
            Note::ModelChanged => self.pick("Model", "モデル"),
            Note::ModeChanged => self.pick("Permission mode", "許可モード"),
            Note::Retry => self.pick("Retrying after an API error", "APIエラーのため再試行"),
            Note::Error => self.pick("Error", "エラー"),
            Note::Unknown => self.pick("Unknown message", "不明なメッセージ"),
            Note::Unreadable => self.pick("Unreadable line", "読めない行"),
            Note::Silence => self.pick("No answer for 10 minutes", "10分間応答がありません"),
            Note::Signal => self.pick("Sent to the CLI", "CLIに送信"),
            Note::Exit => self.pick("The CLI ended", "CLIが終了しました"),
            Note::Restarted => self.pick("The CLI was started again", "CLIを再起動しました"),
            Note::Cleared => self.pick("Conversation cleared", "会話を消去しました"),
            Note::Subagent => self.pick("A subagent goes on", "サブエージェントの続き"),
        };
        if text.is_empty() { label.into() } else { format!("{label}: {text}") }
    }

    /// Compacting shows only while the client is busy with nothing more pressing.
    pub fn status_line(self, view: &View) -> String {
        match view.state {
            State::Streaming | State::ToolRunning if view.compacting => return self.note(Note::CompactingStarted, ""),
            State::Starting => self.pick("Starting…", "起動中…"),
            State::Ready => self.pick("Ready", "準備完了"),
            State::Streaming => self.pick("Responding…", "応答中…"),
            State::ToolRunning => self.pick("Running a tool…", "ツール実行中…"),
            State::WaitingPermission => self.pick("Waiting for permission", "許可待ち"),
            State::Errored => self.pick("Failed", "失敗"),
        }
        .into()
    }
}
