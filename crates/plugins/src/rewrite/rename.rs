//! `name` rules, and how they map the names in an answer back.

use doorstep_wire::{Answer, Name, Question, Rtype};

use super::matcher::Substitution;

/// The types whose data holds a name to rewrite.
const WITH_TARGET: [Rtype; 8] =
    [Rtype::CNAME, Rtype::DNAME, Rtype::SOA, Rtype::SRV, Rtype::MX, Rtype::NAPTR, Rtype::NS, Rtype::PTR];

pub struct Rename {
    pub question: Substitution,
    pub auto: Auto,
    /// `answer name`, in the order written.
    pub owners: Vec<Substitution>,
    /// `answer value`, in the order written.
    pub targets: Vec<Substitution>,
}

pub enum Auto {
    Off,
    /// The new name becomes the old one, also as the end of a longer name.
    Question,
    /// The rule, turned round.
    Suffix(Substitution),
}

impl Rename {
    pub fn changes_owners(&self) -> bool {
        !matches!(self.auto, Auto::Off) || !self.owners.is_empty()
    }

    /// Puts the answer for `asked` under `question`.
    pub fn finish(&self, asked: &Name, question: &Question, answer: &mut Answer) {
        let mut sections = answer.sections();
        // Records come in sets, so most owners are the same as the last.
        let mut last_owner: Option<(Name, Name)> = None;
        for record in sections.iter_mut() {
            let known = last_owner.take().filter(|(old, _)| *old == record.name);
            let (_, new) = last_owner.insert(known.unwrap_or_else(|| {
                (record.name.clone(), self.map_back(&self.owners, record.name.clone(), asked, &question.name))
            }));
            record.name.clone_from(new);
            if WITH_TARGET.contains(&record.rtype)
                && let Some(old) = record.target()
            {
                let new = self.map_back(&self.targets, old.clone(), asked, &question.name);
                if new != old {
                    record.set_target(&new);
                }
            }
        }
        answer.rebuild(question, &sections);
    }

    /// As in CoreDNS, the last option applies first. One that would make an invalid name leaves it alone.
    fn map_back(&self, explicit: &[Substitution], name: Name, asked: &Name, original: &Name) -> Name {
        let substitute =
            |name: Name, substitution: &Substitution| substitution.apply(&name).ok().flatten().unwrap_or(name);
        let name = explicit.iter().rfold(name, substitute);
        match &self.auto {
            Auto::Off => name,
            _ if name == *asked => original.clone(),
            Auto::Question => {
                let moved = name.labels_under(asked).and_then(|labels| Name::under(labels, original).ok());
                moved.unwrap_or(name)
            }
            Auto::Suffix(substitution) => substitute(name, substitution),
        }
    }
}
