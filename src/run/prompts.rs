//! Tells the person's prompts from those that a client makes up for itself, such as for a title.
//!
//! A client may add context to what was typed, and a request for a title holds what was typed too. So a prompt that
//! asks for such a thing is taken for the client's own, and if that proves wrong the scenario is played again.

use std::sync::LazyLock;

use regex::Regex;

/// A longer text is a system prompt or context, which may speak of anything.
const INSTRUCTION_BYTES: usize = 1000;

/// What has been learned of how a client sends the person's prompts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habit {
    /// With nothing added, so any other prompt is its own.
    AsTyped,
    /// With words that look like a request of its own.
    WithInstructions,
}

/// A prompt as it reaches the CLI.
pub struct Sent<'a> {
    /// Its text blocks, or else the arguments and stdin.
    pub texts: Vec<&'a str>,
    /// What else tells the model what to do.
    pub system_prompts: Vec<&'a str>,
    /// The process has the flags of the one that got the person's last prompt.
    pub is_like_last: bool,
}

#[derive(Debug, PartialEq)]
pub enum Author {
    /// With what was typed. A client may join several prompts that waited.
    Person(Vec<String>),
    Client,
    /// The person's last prompt has come once more.
    Repeat,
    /// It comes after one that the person typed later.
    Overtaken,
    /// An earlier prompt was wrongly taken for the person's.
    Mistaken(Habit),
}

#[derive(Default)]
pub struct Prompts {
    habit: Option<Habit>,
    /// Typed, and not yet at the CLI.
    pub waiting: Vec<String>,
    /// Those that still waited when a later one came.
    overtaken: Vec<String>,
    /// The client's own prompts since the person last typed.
    pub strays: Vec<String>,
    /// The last that arrived: as it was typed, and as it was sent.
    last: Option<(String, Vec<String>)>,
    /// A turn has failed or was cut off, so the client may try it again.
    pub may_repeat: bool,
    /// So it was when the person last typed, and an app may have put the earlier prompt back into its input box.
    may_be_restored: bool,
    pub has_typed_command: bool,
}

impl Prompts {
    pub fn new(habit: Option<Habit>) -> Self {
        Self { habit, ..Self::default() }
    }

    pub fn typed(&mut self, text: &str) {
        self.waiting.push(text.trim().into());
        self.strays.clear();
        self.overtaken.retain(|earlier| earlier != text.trim());
        self.may_be_restored = std::mem::take(&mut self.may_repeat);
        self.has_typed_command |= text.starts_with('/');
    }

    /// Whether the prompt holds something that the person typed.
    pub fn is_awaited(&self, texts: &[&str]) -> bool {
        self.waiting.iter().any(|typed| texts.iter().any(|text| holds(text, typed)))
    }

    /// A prompt that waits was in one that was taken for the client's own.
    pub fn is_doubtful(&self) -> bool {
        self.habit.is_none() && self.is_awaited(&Vec::from_iter(self.strays.iter().map(String::as_str)))
    }

    pub fn author(&mut self, sent: &Sent) -> Author {
        let is_exact = |typed: &str| sent.texts.iter().any(|text| text.trim() == typed);
        let is_persons = |typed: &str| match self.habit {
            Some(Habit::AsTyped) => is_exact(typed) && !asks_for_more(sent, typed),
            Some(Habit::WithInstructions) => sent.texts.iter().any(|text| holds(text, typed)),
            None => sent.texts.iter().any(|text| holds(text, typed)) && !asks_for_more(sent, typed),
        };
        // Of equal prompts that wait, one has come.
        let (mut typed, mut passed) = (Vec::<String>::new(), Vec::new());
        let exact = self.waiting.iter().find(|it| sent.texts == [it.as_str()]).cloned();
        self.waiting.retain(|it| {
            let has_come = exact.as_ref().is_none_or(|exact| exact == it) && is_persons(it) && !typed.contains(it);
            if has_come {
                typed.push(it.clone());
                self.overtaken.append(&mut passed);
            } else if !it.starts_with('/') {
                // A command may be kept for a turn of its own.
                passed.push(it.clone());
            }
            !has_come
        });
        if let Some(last) = typed.last() {
            let whole = sent.texts.concat();
            // One prompt may hold another's words.
            let is_sorted =
                typed.iter().filter(|it| whole.matches(*it).count() == 1).is_sorted_by_key(|it| whole.find(it));
            if !is_sorted || self.overtaken.contains(last) {
                return Author::Overtaken;
            }
            let earlier = self.last.as_ref().map(|(typed, _)| typed).filter(|_| !self.may_be_restored);
            let mut added = sent.texts.iter().copied().chain([&*whole]).map(|text| text.replacen(last, "", 1));
            let is_doubled = added.any(|text| text.trim() == last || earlier.is_some_and(|it| text.trim() == it));
            self.last = Some((last.clone(), sent.texts.iter().map(|text| (*text).into()).collect()));
            return if is_doubled { Author::Repeat } else { Author::Person(typed) };
        }
        match self.last.as_ref().filter(|(typed, _)| is_persons(typed)) {
            Some((typed, _)) if self.may_repeat => return Author::Person(vec![typed.clone()]),
            Some((_, texts)) if *texts == sent.texts && sent.is_like_last => return Author::Repeat,
            Some((typed, texts))
                if self.habit.is_none() && is_exact(typed) && texts.iter().all(|it| it.trim() != typed) =>
            {
                return Author::Mistaken(Habit::AsTyped);
            }
            _ => {}
        }
        self.strays.push(sent.texts.join(" "));
        Author::Client
    }
}

/// The CLI takes a command only at the start of a text.
fn holds(text: &str, typed: &str) -> bool {
    if typed.starts_with('/') { text.starts_with(typed) } else { text.contains(typed) }
}

fn asks_for_more(sent: &Sent, typed: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"titles?|suggest(ions?)?|summar(y|i[sz]e)|memor(y|ies)|remember|follow-ups?|name (for|this|the)";
        Regex::new(&format!(r"(?i-u)\b({words})\b")).expect("the pattern is constant, and tested")
    });
    let mut added = sent.texts.iter().chain(&sent.system_prompts).map(|text| text.replace(typed, ""));
    added.any(|text| text.len() < INSTRUCTION_BYTES && text.contains(' ') && WORDS.is_match(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn authors(habit: Option<Habit>, typed: &[&str], sent: &[&str]) -> Vec<Author> {
        let mut prompts = Prompts::new(habit);
        typed.iter().for_each(|text| prompts.typed(text));
        let author =
            |text: &&str| prompts.author(&Sent { texts: vec![text], system_prompts: vec![], is_like_last: true });
        sent.iter().map(author).collect()
    }

    fn person(typed: &[&str]) -> Author {
        Author::Person(typed.iter().map(|text| (*text).into()).collect())
    }

    #[test]
    fn context_is_the_persons_and_a_title_is_the_clients() {
        let sent = ["Write a title for: Hi.", "Today is Monday.\nHi.", "What next?"];
        assert_eq!(authors(None, &["Hi."], &sent), [Author::Client, person(&["Hi."]), Author::Client]);
        assert_eq!(authors(None, &["One.", "Two."], &["One.\nTwo."]), [person(&["One.", "Two."])]);
        assert_eq!(authors(None, &["/compact"], &["Context. /compact"]), [Author::Client]);
    }

    #[test]
    fn a_prompt_comes_once() {
        assert_eq!(authors(None, &["Hi."], &["Hi.", "Hi."]), [person(&["Hi."]), Author::Repeat]);
        assert_eq!(authors(None, &["Hi."], &["Hi.\nHi."]), [Author::Repeat]);
        assert_eq!(authors(None, &["Hi.", "Hi."], &["Hi.", "Hi."]), [person(&["Hi."]), person(&["Hi."])]);
    }

    #[test]
    fn prompts_come_in_their_order_and_bring_no_earlier_one_along() {
        assert_eq!(authors(None, &["One.", "Two."], &["Two.", "One."]), [person(&["Two."]), Author::Overtaken]);
        assert_eq!(authors(None, &["One.", "Two."], &["Two.\nOne."]), [Author::Overtaken]);
        assert_eq!(authors(None, &["/cost", "Two."], &["Two.", "/cost"]), [person(&["Two."]), person(&["/cost"])]);
        assert_eq!(authors(None, &["One.", "Two."], &["One.", "One. Two."])[1], Author::Repeat);
        assert_eq!(authors(None, &["One.", "Two."], &["One.", "Me: One.\nYou: Yes.\nMe: Two."])[1], person(&["Two."]));
    }

    #[test]
    fn a_wrong_guess_is_corrected_by_the_habit() {
        let (labelled, recalled) = (["Label this: Hi.", "Hi."], ["From your memory: tea.\nHi."]);
        assert_eq!(authors(None, &["Hi."], &labelled)[1], Author::Mistaken(Habit::AsTyped));
        assert_eq!(authors(Some(Habit::AsTyped), &["Hi."], &labelled), [Author::Client, person(&["Hi."])]);
        assert_eq!(authors(None, &["Hi."], &recalled), [Author::Client]);
        assert_eq!(authors(Some(Habit::WithInstructions), &["Hi."], &recalled), [person(&["Hi."])]);
    }
}
