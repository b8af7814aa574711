//! `cname` rules: give an alias another target, and follow that.

use doorstep_server::{Link, Request};
use doorstep_wire::{Answer, Flag, Name, Question, Rcode, Rtype, Section, Sections};

use super::matcher::{InvalidName, Substitution};

pub fn applies(substitution: &Substitution, answer: &Answer) -> bool {
    find(substitution, answer) != Ok(None)
}

pub async fn redirect(substitution: &Substitution, request: &mut Request, answer: &mut Answer, link: Link<'_>) {
    let (kept, target) = match find(substitution, answer) {
        Ok(Some(found)) => found,
        Ok(None) => return,
        Err(name) => {
            request.fail(answer, Rcode::SERVFAIL, format!("invalid CNAME after rewrite: {name}"));
            return;
        }
    };
    let mut aliases = answer.sections().answer;
    aliases.truncate(kept + 1);
    aliases[kept].set_target(&target);
    aliases.retain(|record| record.rtype == Rtype::CNAME);

    let mut sections = Sections::default();
    if request.rtype() != Rtype::CNAME {
        let end = link.lookup(request, Question { name: target, ..request.query.question }).await;
        if !matches!(end.rcode(), Rcode::NOERROR | Rcode::NXDOMAIN) {
            request.fail(answer, Rcode::SERVFAIL, format!("the lookup of a rewritten CNAME gave {}", end.rcode()));
            return;
        }
        sections = end.sections();
        answer.set_rcode(end.rcode());
        answer.set_flag(Flag::Truncated, end.flags().has(Flag::Truncated));
    }
    sections.answer.splice(..0, aliases);
    answer.set_flag(Flag::AuthenticData, false);
    answer.rebuild(&request.query.question, &sections);
}

/// The position of the first alias whose target changes, and its new target.
fn find(substitution: &Substitution, answer: &Answer) -> Result<Option<(usize, Name)>, InvalidName> {
    for (position, record) in answer.section(Section::Answer).enumerate() {
        if record.rtype() == Rtype::CNAME
            && let Some(old) = record.target()
            && let Some(new) = substitution.apply(&old)?.filter(|new| *new != old)
        {
            return Ok(Some((position, new)));
        }
    }
    Ok(None)
}
