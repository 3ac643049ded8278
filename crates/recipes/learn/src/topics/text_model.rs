//! A topic model's scores, fixed answers and card.

use docket_base::progress::counted;
use docket_base::{Error, Result};
use docket_corpus::Written;
use docket_receipt::facts::Score;

use super::evaluate::Benchmark;
use super::keywords::Topic;
use super::model::{Config, KnownTerms, TopicModel, tf_idf};
use super::words::{Lexer, Posting, bag};
use crate::package::CardText;
use crate::text::{Answer, TextModel};

impl TextModel for TopicModel {
    fn score(&self, cases: &[Written], _: Option<&[Written]>) -> Result<Vec<Score>> {
        let help = "give recipes with two tags or more, or with tags that three of them share";
        Benchmark::new(cases)
            .ok_or_else(|| Error::input("these recipes give no tags to search for", help))?
            .scores(self)
    }

    fn has_trained_controls(&self) -> bool {
        false
    }

    fn answers(&self) -> Result<Vec<Answer>> {
        let answer = |question: &str, bag: &[Posting], known: &KnownTerms| {
            let mixture = self.topics().iter().map(|topic| topic.name.clone()).zip(self.mixture(&tf_idf(bag, known)));
            let vector = (1..).map(|number| format!("dimension {number}")).zip(self.vector(bag, known));
            Answer { question: question.to_owned(), values: mixture.chain(vector).collect() }
        };
        let mut lexer = Lexer::new();
        let title = "Baked chicken with lemon, rice and chocolate";
        let asked = bag(lexer.read(Some(title), &[], &[]));
        // Whatever its language, the model knows these.
        let terms: Vec<_> = self.config.terms.0.iter().map(|(term, _)| term).collect();
        let all: Vec<_> = (0..terms.len() as u32).map(|id| Posting { id, count: 1, places: 0 }).collect();
        Ok(vec![
            answer(title, &asked, &self.terms.find_each(&lexer.terms)),
            answer("each of the model's terms, once", &all, &self.terms.find_each(&terms)),
        ])
    }

    fn card(&self) -> CardText {
        let Config { ranking, validation, dimension, topics, terms } = &self.config;
        let figures: Vec<_> = validation.iter().map(|(name, value)| format!("{name} {value:.4}")).collect();
        let reason = match figures.join(", ").as_str() {
            "" => "no validation recipes were searched".to_owned(),
            figures => format!("the mean scores on validation recipes were {figures}"),
        };
        let row = |topic: &Topic| {
            format!("| {} | {:.1}% | {} |\n", topic.name, 100.0 * topic.share, topic.keywords.join(", "))
        };
        CardText {
            title: "Recipe topics".into(),
            tag: "topic-modeling",
            summary: format!(
                "This model searches recipes for dishes that combine the words you give. It holds {} from a \
                 non-negative factorisation of TF-IDF, and vectors of {dimension} numbers that relate its {}.",
                counted(topics.len(), "topic"),
                counted(terms.0.len(), "word"),
            ),
            usage: format!(
                "The recipes are not included; bring a corpus of your own:\n\n```sh\n\
                 docket recipe search --model FOLDER_OR_REPO --corpus DIR chicken chocolate\n\
                 docket recipe topics --model FOLDER_OR_REPO\n```\n\nThe default ranking is `{}`; {reason}.",
                ranking.name()
            ),
            scoring: "The held-out recipes are searched for one of their tags, two of them, or two or three of their \
                      ingredients, and those that have all count as relevant. Tags are never indexed. The score is the \
                      default ranking's, and `fts5` is SQLite's BM25.",
            more: format!(
                "\n## Topics\n\n| name | share | keywords |\n|---|--:|---|\n{}",
                topics.iter().map(row).collect::<String>()
            ),
            limits: "The search matches words. An exclusion goes by a recipe's title and lines, and cannot know what \
                     is in a bought product. Stop words and word endings are English. Beyond the lexicon's aliases, \
                     related words are those used in like recipes, not synonyms.",
        }
    }
}
