"""Long lists, a page at a time."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

PAGE_SIZE = 50


class Paged(BaseModel):
    page: int = Field(default=1, ge=1, le=1_000_000)

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_SIZE


@dataclass(frozen=True)
class Paging:
    page: int
    more: bool
    """Whether there is a next page."""
