from celery import shared_task

from assistant.documents import uploads


@shared_task
def index_upload(document_id: int) -> None:
    uploads.index_upload(document_id)


@shared_task
def sweep_uploads() -> None:
    """Queue again what the broker lost or a dead worker left."""
    for document_id in uploads.unclaimed_uploads().order_by("id").values_list("id", flat=True):
        index_upload.delay(document_id)
